import { ArrowLeft, Pencil, Power, PowerOff, RotateCw } from "lucide-react";
import { useState } from "react";
import { restartNow, switchOff, switchOn } from "../board/intents";
import { putArrow } from "../host/actions";
import type { Arrow, Card, Options, State } from "../host/board";
import { parse } from "../host/ids";
import { arrowOf, nameOf, useBoard } from "../host/store";
import { openSettings } from "../settings/Settings";
import { Button, IconButton, Notice, Prose } from "../ui/controls";
import { useTask } from "../ui/hooks";
import { StatePill } from "../ui/marks";
import { OptionFields } from "../ui/OptionFields";
import { select, toast } from "../ui/state";
import { View } from "../ui/View";
import { PanelHead, Section, Traceback } from "./parts";

const MEANINGS: Record<State | "default", string> = {
  live: "It acts on the agent's next event.",
  partly: "It works, with limits.",
  "needs restart": "This CLI takes the change only when it starts.",
  unsupported: "It does nothing for this agent.",
  "not connected": "No events are reaching it.",
  failing: "It is not working.",
  default: "Each new agent gets this arrow, with these options.",
};

export function ArrowPanel({ source, target, card: name }: { source: string; target: string; card: string }) {
  const arrow = useBoard((board) => arrowOf(board, source, name));
  const card = useBoard((board) => board.cards[name]);
  const [from, to] = [useBoard((board) => nameOf(board, source)), useBoard((board) => nameOf(board, target))];
  const drawing = arrow?.pane ?? arrow?.band;
  return (
    <>
      <PanelHead
        title={`${from} → ${to}`}
        before={<IconButton icon={ArrowLeft} label={`Back to ${from}`} onClick={() => select(source)} />}
      />
      <div className="panel-body">
        {arrow ? <Health arrow={arrow} agent={parse(source).key} /> : <Notice tone="info">This arrow is off.</Notice>}
        <Traceback text={arrow?.traceback} />
        {!!drawing?.lines.length && (
          <div className="well">
            <View drawing={drawing} node={source} />
          </div>
        )}
        {arrow && card && <OptionsForm source={source} card={card} saved={arrow.options} />}
      </div>
      <div className="panel-foot">
        <Button icon={arrow ? PowerOff : Power} onClick={() => (arrow ? switchOff : switchOn)(source, name)}>
          {arrow ? "Switch off" : "Switch on"}
        </Button>
        {name === "reminders" && (
          <Button icon={Pencil} onClick={() => openSettings("rules")}>
            Edit rules
          </Button>
        )}
      </div>
    </>
  );
}

function Health({ arrow, agent }: { arrow: Arrow; agent: string }) {
  const state = arrow.state ?? "default";
  return (
    <div className="health" data-state={state}>
      <StatePill state={state} />
      <p>
        <Prose text={arrow.reason || MEANINGS[state]} />
      </p>
      {state === "needs restart" && (
        <Button small icon={RotateCw} onClick={() => restartNow(agent)}>
          Restart now
        </Button>
      )}
    </div>
  );
}

/** Only what the person changed is sent, so a change from elsewhere to another option stays. */
function OptionsForm({ source, card, saved }: { source: string; card: Card; saved: Options }) {
  const [edits, setEdits] = useState<Options>({});
  const task = useTask();
  async function apply() {
    await putArrow(source, card.name, edits);
    setEdits({});
    toast("The options are applied.");
  }
  return (
    <Section title="Options">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          task.run(apply);
        }}
      >
        <OptionFields
          schema={card.schema}
          values={{ ...saved, ...edits }}
          onChange={(edit) => setEdits({ ...edits, ...edit })}
        />
        {Object.keys(edits).length > 0 && (
          <div className="sticky-foot stack">
            <Notice tone="bad">{task.error}</Notice>
            <div className="row">
              <Button type="submit" look="primary" busy={task.busy}>
                Apply
              </Button>
              <Button
                onClick={() => {
                  setEdits({});
                  task.reset();
                }}
              >
                Undo
              </Button>
            </div>
          </div>
        )}
      </form>
    </Section>
  );
}
