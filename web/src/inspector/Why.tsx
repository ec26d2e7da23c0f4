/** Recent tool calls, each with why every card did or did not act on it. */

import { MessageCircleQuestion } from "lucide-react";
import { useRef, useState } from "react";
import { api, route } from "../host/api";
import { useBoard } from "../host/store";
import type { CallReply } from "../host/types";
import { Blank, Notice, Prose } from "../ui/controls";
import { moment } from "../ui/format";
import { useLoad } from "../ui/hooks";

const VERDICTS: Record<string, string> = {
  allow: "the CLI allows it",
  ask: "the CLI would ask",
  deny: "the CLI denies it",
};

/** With `call`, only the reasons for that one. */
export function Why({ agent, call = "" }: { agent: string; call?: string }) {
  const [match, setMatch] = useState("");
  const path = route`/v1/agents/${agent}/why?limit=10&call=${call}&match=${match}`;
  const { data: calls, error } = useLoad(() => api<CallReply[]>("GET", path), path, { every: call ? 0 : 3000 });
  // Later calls arrive folded, so what is being read stays open.
  const latestAtFirst = useRef<string>(undefined);
  latestAtFirst.current ??= calls?.at(-1)?.id;
  if (call)
    return calls?.[0] ? (
      <Reasons {...calls[0]} />
    ) : (
      <p className="hint">{error ?? (calls && "Only recent calls can be explained.")}</p>
    );
  return (
    <>
      <input
        type="search"
        aria-label="Find a call"
        placeholder="Find a call"
        value={match}
        onChange={(event) => setMatch(event.target.value)}
      />
      <Notice tone="bad">{error}</Notice>
      {calls?.length === 0 && (
        <Blank icon={MessageCircleQuestion} title={match ? "No recent call matches" : "No recent tool calls"}>
          Each call is listed here with the reason why every rule fired or did not, and who rewrote, approved or blocked
          it.
        </Blank>
      )}
      {calls?.toReversed().map((one) => (
        <details key={`${one.id} ${one.time}`} className="call" open={one.id === latestAtFirst.current}>
          <summary>
            <code>{one.call}</code>
            <span className="hint">
              {[moment(one.time), one.subagent && "by a subagent", VERDICTS[one.verdict], one.status]
                .filter(Boolean)
                .join(" · ")}
            </span>
          </summary>
          <Reasons {...one} />
        </details>
      ))}
    </>
  );
}

function Reasons({ cards }: CallReply) {
  const known = useBoard((board) => board.cards);
  if (!Object.keys(cards).length) return <p className="hint">No card had anything to do with this call.</p>;
  return (
    <dl className="reasons">
      {Object.entries(cards).map(([card, lines]) => (
        <div key={card}>
          <dt>{known[card]?.title ?? card}</dt>
          {lines.map((line, index) => (
            <dd key={index}>
              <Reason text={line} />
            </dd>
          ))}
        </div>
      ))}
    </dl>
  );
}

/** A line mostly starts with what it is about, such as a rule's name. */
function Reason({ text }: { text: string }) {
  const about = /^[^:]{1,40}:(?= )/.exec(text)?.[0] ?? "";
  return (
    <>
      <b>{about}</b>
      <Prose text={text.slice(about.length)} />
    </>
  );
}
