/** What the plugins did to one agent, newest first, each with its cost. */

import { ScrollText } from "lucide-react";
import { useState } from "react";
import { api, route } from "../host/api";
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
  ["off", "switched off"],
  ["ask", "asked a model"],
  ["fault", "failed"],
]);

export function Activity({ agent }: { agent: string }) {
  const [scope, setScope] = useState<keyof typeof SCOPES>("effects");
  const [limit, setLimit] = useState(PAGE);
  const path = route`/v1/journal?agent=${agent}&limit=${limit}&effects=${String(scope === "effects")}`;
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
            {entries.toReversed().map((entry) => (
              <Line key={entry.id} entry={entry} agent={agent} />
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

function Line({ entry, agent }: { entry: EntryReply; agent: string }) {
  const title = useBoard((board) => board.cards[entry.card]?.title ?? entry.card);
  const [explained, setExplained] = useState(false);
  const { on, to, text, call, traceback: _, ...figures } = entry.data ?? {};
  const details = Object.entries(figures).filter(
    ([, value]) => value !== null && value !== "" && typeof value !== "object",
  );
  const footnote = [cost(entry), ...details.map(([name, value]) => `${name.replaceAll("_", " ")} ${value}`)].filter(
    Boolean,
  );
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
        {!!call && !!on && <pre>{[on, ...(to ? [`→ ${to}`] : [])].join("\n")}</pre>}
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
        {explained && <Why agent={agent} call={String(call)} />}
      </div>
    </li>
  );
}
