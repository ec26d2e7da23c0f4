import { ArrowLeft, Pencil, Power, PowerOff, RotateCw } from "lucide-react";
import { restartNow, switchOff, switchOn } from "../board/intents";
import { putArrow } from "../host/actions";
import type { Arrow, Card, Options, State } from "../host/board";
import { arrowId, parse } from "../host/ids";
import { approves, arrowOf, caughtUp, nameOf, originOf, storedArrow, useBoard } from "../host/store";
import { openSettings } from "../settings/Settings";
import { Button, IconButton, Notice, Prose } from "../ui/controls";
import { useDraft } from "../ui/drafts";
import { Form, FormFault } from "../ui/Form";
import { useTask } from "../ui/hooks";
import { StatePill } from "../ui/marks";
import { hasPassword, OptionFields } from "../ui/OptionFields";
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
  const origin = useBoard((board) => originOf(board, source, name));
  const drawing = arrow?.pane ?? arrow?.band;
  const file = arrow?.options.file as string | undefined;
  return (
    <>
      <PanelHead
        title={`${from} → ${to}`}
        before={<IconButton icon={ArrowLeft} label={`Back to ${from}`} onClick={() => select(source)} />}
      />
      <div className="panel-body">
        {arrow ? <Health arrow={arrow} agent={parse(source).key} /> : <Notice tone="info">This arrow is off.</Notice>}
        {origin && <p className="hint">{origin}</p>}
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
        {name === "reminders" && (file || arrow?.options.inherit !== false) && (
          <Button icon={Pencil} onClick={() => openSettings("rules", file)}>
            Edit rules
          </Button>
        )}
      </div>
    </>
  );
}

function Health({ arrow, agent }: { arrow: Arrow; agent: string }) {
  const state = arrow.state ?? "default";
  const danger = useBoard((board) => approves(board, arrow.card, state));
  return (
    <div className="health" data-state={state} data-danger={danger}>
      <StatePill state={state} danger={danger} />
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
  const draft = useDraft(`options ${arrowId(source, card.name)}`, saved, { secret: hasPassword(card.schema) });
  const task = useTask();
  function finish() {
    // The buttons are about to go, and would leave the focus on the board, where Backspace deletes.
    if (document.activeElement?.matches(".sticky-foot button, body"))
      document.querySelector<HTMLElement>(".inspector")?.focus();
    draft.clear();
    task.reset();
  }
  async function apply() {
    const applied = JSON.stringify((await putArrow(source, card.name, draft.edits)).options);
    // Until then the form would show the old options, and an Undo would bring those back.
    await caughtUp((board) => JSON.stringify(storedArrow(board, source, card.name)?.options) === applied);
    finish();
    toast("The options are applied.");
  }
  return (
    <Section title="Options">
      <Form className="stack" task={task} submit={apply}>
        <OptionFields schema={card.schema} values={draft.values} onChange={draft.change} />
        {Object.keys(draft.edits).length > 0 && (
          <div className="sticky-foot stack">
            <FormFault />
            <div className="row">
              <Button type="submit" look="primary" busy={task.busy}>
                Apply
              </Button>
              <Button onClick={finish}>Discard</Button>
              <span className="hint">Not applied yet</span>
            </div>
          </div>
        )}
      </Form>
    </Section>
  );
}
