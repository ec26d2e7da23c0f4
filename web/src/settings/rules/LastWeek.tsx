import { History } from "lucide-react";
import { useState } from "react";
import { Section } from "../../inspector/parts";
import { Button, Notice } from "../../ui/controls";
import { count, moment } from "../../ui/format";
import { useTask } from "../../ui/hooks";
import { rulesAction } from "./drafts";

type Replay = {
  transcripts: number;
  calls: number;
  damaged: number;
  complete: boolean;
  /** The CLIs on this machine whose conversations cannot be read. */
  uncounted: string[];
  unread_calls: number;
  rules: { name: string; count: number; examples: { time: number | null; on: string }[] }[];
};

type Props = { text: string; path: string; folder?: string; disabled: boolean };

/** How often the rules, as they stand in the editor, would have fired in the person's past conversations. */
export function LastWeek({ text, path, folder = "", disabled }: Props) {
  const [last, setLast] = useState<{ of: string; replay: Replay }>();
  const task = useTask();
  const run = async (signal: AbortSignal) =>
    setLast({ of: text, replay: await rulesAction<Replay>("would_fire", { text, path, folder }, signal) });
  return (
    <Section title="Last week">
      <p className="hint">Replays your past conversations on this machine. It runs no command and calls no model.</p>
      <div className="row">
        <Button icon={History} busy={task.busy} disabled={disabled} onClick={() => task.run(run)}>
          How often would these have fired?
        </Button>
      </div>
      <Notice tone="bad">{task.error}</Notice>
      {last?.of === text && <Counts {...last.replay} />}
      {last?.of === text && <NotCounted {...last.replay} />}
    </Section>
  );
}

function NotCounted({ uncounted, unread_calls }: Replay) {
  const parts = uncounted.map((title) => `conversations in ${title}`);
  if (unread_calls) parts.push(`${count(unread_calls, "script")} whose tool calls were not recorded`);
  return <Notice tone="info">{parts.length > 0 && `Not counted: ${parts.join(", ")}.`}</Notice>;
}

function Counts({ transcripts, calls, damaged, complete, rules }: Replay) {
  if (!transcripts) return <Notice tone="info">There are no conversations from the last seven days to replay.</Notice>;
  return (
    <>
      {rules.map((rule, index) => {
        const sentence = (
          <>
            <b>{rule.name}</b> {rule.count ? `would have fired ${count(rule.count, "time")}` : "would not have fired"}{" "}
            last week
          </>
        );
        if (!rule.examples.length) return <p key={index}>{sentence}</p>;
        return (
          <details key={index} className="call">
            <summary>{sentence}</summary>
            <pre>{rule.examples.map(({ time, on }) => `${time ? `${moment(time)}  ` : ""}${on}`).join("\n")}</pre>
          </details>
        );
      })}
      <p className="hint">
        In {count(transcripts, "conversation")} with {count(calls, "tool call")}.
        {damaged > 0 && ` ${count(damaged, "damaged line")} skipped.`}
        {!complete && " Time ran out, so the true counts may be higher."}
      </p>
    </>
  );
}
