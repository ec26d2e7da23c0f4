/** What the plugins did to one agent, newest first, each with its cost. */

import { ScrollText } from "lucide-react";
import { Fragment, useState } from "react";
import { api, route } from "../host/api";
import type { Agent } from "../host/board";
import { useBoard } from "../host/store";
import type { EntryReply } from "../host/types";
import { Blank, Button, Notice } from "../ui/controls";
import { Segments } from "../ui/fields";
import { count, moment, sentenceCase } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { CardMark } from "../ui/marks";
import { Why } from "./Why";

const PAGE = 100;
const MOST = 2000;
const SCOPES = { effects: "What plugins did", all: "With events" };
const DEEDS = new Map([
  ["tell", "told the model"],
  ["rewrite", "rewrote a call"],
  ["block", "blocked"],
  ["approve", "approved"],
  ["refused", "was overruled"],
  ["on", "switched on"],
  ["changed", "got new options"],
  ["off", "switched off"],
  ["dialog", "asked for your say"],
  ["ask", "asked a model"],
  ["replace", "replaced a result"],
  ["fault", "failed"],
]);
const ACTORS: Record<string, string> = {
  "command line": "from the command line",
  canvas: "from the canvas",
  top: "from top",
  default: "by your defaults",
  project: "by the project's folder",
  expiry: "as its time ran out",
  plugin: "by the plugin itself",
  agent: "by the agent",
};

/** By name, so that it goes on into what earlier agents of that name did. */
export function Activity({ agent }: { agent: Agent }) {
  const [scope, setScope] = useState<keyof typeof SCOPES>("effects");
  const [limit, setLimit] = useState(PAGE);
  const path = route`/v1/journal?agent=${agent.name}&limit=${limit}&effects=${String(scope === "effects")}`;
  const { data: entries, error } = useLoad(() => api<EntryReply[]>("GET", path), path, { every: 1000 + limit * 2 });
  const sum = (part: "ms" | "tokens") => entries?.reduce((total, entry) => total + (entry[part] ?? 0), 0) ?? 0;
  return (
    <>
      <Segments label="What to show" choices={SCOPES} value={scope} onChange={setScope} />
      <Notice tone="bad">{error}</Notice>
      {entries?.length === 0 && (
        <Blank icon={ScrollText} title="Nothing yet">
          Each rewrite, reminder, note and approval appears here, with its cost.
        </Blank>
      )}
      {!!entries?.length && (
        <div>
          <p className="hint">Together: {cost({ ms: sum("ms"), tokens: sum("tokens") })} (≈ is an estimate)</p>
          <ol className="timeline">
            {entries.toReversed().map((entry, index, shown) => (
              <Fragment key={entry.id}>
                {entry.agent_id !== (shown[index - 1]?.agent_id ?? agent.id) && (
                  <li className="hint">
                    {entry.agent_id === agent.id ? "This agent" : `An earlier agent named ${entry.agent}`}
                  </li>
                )}
                <Line entry={entry} />
              </Fragment>
            ))}
          </ol>
        </div>
      )}
      {entries?.length === limit && limit < MOST && <Button onClick={() => setLimit(limit * 2)}>Show earlier</Button>}
    </>
  );
}

function cost({ ms, tokens }: Pick<EntryReply, "ms" | "tokens">) {
  const time = ms === null ? "" : ms < 0.1 ? "under 0.1 ms" : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  return [time, tokens ? `≈ ${count(tokens, "token")}` : ""].filter(Boolean).join(" · ");
}

function Line({ entry }: { entry: EntryReply }) {
  const title = useBoard((board) => board.cards[entry.card]?.title ?? entry.card);
  const [explained, setExplained] = useState(false);
  const { on, to, text, call, actor, traceback: _, ...figures } = entry.data ?? {};
  const details = Object.entries(figures).filter(
    ([, value]) => value !== null && value !== "" && typeof value !== "object",
  );
  const footnote = [
    ACTORS[String(actor)],
    cost(entry),
    ...details.map(([name, value]) => `${name.replaceAll("_", " ")} ${value}`),
  ].filter(Boolean);
  return (
    <li data-kind={entry.kind}>
      {entry.card ? <CardMark name={entry.card} /> : <span className="dot" />}
      <div className="entry">
        <div className="row">
          <p className="grow">
            {entry.card ? <b>{title}</b> : sentenceCase(entry.kind)}{" "}
            {entry.card && (DEEDS.get(entry.kind) ?? entry.kind.replaceAll("_", " "))}
          </p>
          <time className="hint">{moment(entry.time)}</time>
        </div>
        {entry.reason !== entry.kind && entry.reason && <p className="muted">{entry.reason}</p>}
        {!!on && <pre>{[on, ...(to ? [`→ ${to}`] : [])].join("\n")}</pre>}
        {!!text && <blockquote>{String(text)}</blockquote>}
        {(footnote.length > 0 || !!call) && (
          <p className="hint">
            {footnote.join(" · ")}
            {!!call && (
              <button type="button" className="link" aria-expanded={explained} onClick={() => setExplained(!explained)}>
                Why?
              </button>
            )}
          </p>
        )}
        {explained && <Why agent={entry.agent_id} call={String(call)} />}
      </div>
    </li>
  );
}
