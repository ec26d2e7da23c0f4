import { ChevronLeft, FileDiff, Redo2, Undo2 } from "lucide-react";
import { useLayoutEffect, useState } from "react";
import { cardAction, putArrow } from "../host/actions";
import type { Agent } from "../host/board";
import { nodeId } from "../host/ids";
import { useBoard } from "../host/store";
import type { DiffReply, TurnReply } from "../host/types";
import { Blank, Button, Notice } from "../ui/controls";
import { SelectField } from "../ui/fields";
import { count, moment } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { attempt, openDialog } from "../ui/state";
import { useChosen } from "./chosen";
import { Counts, Files } from "./Files";
import { PlanDialog } from "./PlanDialog";

export function Changes() {
  const agents = useBoard((board) => board.agents);
  const chosen = useChosen((state) => state.agent);
  const agent = agents[chosen] ?? Object.values(agents)[0];
  useLayoutEffect(() => useChosen.setState({ agent: agent?.id ?? "" }), [agent?.id]);
  if (agent) return <Turns agent={agent} agents={Object.values(agents)} />;
  return (
    <main className="page" aria-label="Changes">
      <Blank icon={FileDiff} title="No agent is on the board">
        What each agent changes on disk is shown here, turn by turn, and can be undone.
      </Blank>
    </main>
  );
}

/** The stream does not carry changes, so they are read again whenever the agent has got on. */
function useDiff(agent: Agent, turn: number | undefined, writes: number) {
  const key = [agent.id, agent.status, agent.verdict, turn, writes].join();
  const { data, error } = useLoad(async () => {
    const diff = await cardAction<DiffReply>("checkpoints", "diff", { agent: agent.id, turn });
    return { diff, of: [agent.id, turn].join() };
  }, key);
  return { diff: data?.of === [agent.id, turn].join() ? data.diff : undefined, error };
}

function Turns({ agent, agents }: { agent: Agent; agents: Agent[] }) {
  const [picked, setPicked] = useState<{ agent: string; turn?: number }>();
  const [writes, setWrites] = useState(0);
  const { diff, error } = useDiff(agent, undefined, writes);
  const isOpen = picked?.agent === agent.id;
  const turn = diff?.turns.findLast((one) => isOpen && one.turn === picked.turn);
  const pick = (turn?: number) => setPicked({ agent: agent.id, turn });
  const plan = (action: "undo" | "redo", turn?: number) =>
    openDialog(<PlanDialog action={action} agent={agent} turn={turn} done={() => setWrites((last) => last + 1)} />);
  const names = agents.map(({ id, name, status }) => [id, status === "ended" ? `${name} (ended)` : name]);
  return (
    <main className="split" aria-label="Changes" data-open={isOpen}>
      <div className="split-list">
        <SelectField
          label="Agent"
          choices={Object.fromEntries(names)}
          value={agent.id}
          onChange={(id) => useChosen.setState({ agent: id })}
        />
        <Notice tone="bad">{error}</Notice>
        <NotKept agent={agent} />
        {diff && (
          <section className="section" aria-label="Turns">
            <h3>Turns that changed files</h3>
            <button type="button" className="pick" aria-current={!turn} onClick={() => pick()}>
              <span className="row">
                <b className="grow">All that still stands</b>
                <Counts files={diff.files} />
              </span>
              <span className="muted">{count(diff.files.length, "file")}</span>
            </button>
            {diff.turns.toReversed().map((one) => (
              <TurnRow key={one.time} turn={one} current={one === turn} onClick={() => pick(one.turn)} />
            ))}
          </section>
        )}
      </div>
      <div className="split-detail">
        {diff && (
          <article className="stack item">
            <div className="row wrap">
              <Button small icon={ChevronLeft} className="button back" onClick={() => setPicked(undefined)}>
                Back
              </Button>
              <h2 className="grow">{turn ? `Turn ${turn.turn}` : agent.name}</h2>
              <Button icon={Redo2} disabled={!diff.can_redo} onClick={() => plan("redo")}>
                Redo
              </Button>
              <Button
                icon={Undo2}
                disabled={turn?.undone ?? diff.turns.every((one) => one.undone)}
                onClick={() => plan("undo", turn?.turn)}
              >
                {turn ? "Undo this turn" : "Undo the last turn"}
              </Button>
            </div>
            {turn ? <OneTurn agent={agent} turn={turn} writes={writes} /> : <Standing diff={diff} />}
          </article>
        )}
      </div>
    </main>
  );
}

function TurnRow({ turn, current, onClick }: { turn: TurnReply; current: boolean; onClick: () => void }) {
  return (
    <button type="button" className="pick" aria-current={current} onClick={onClick}>
      <span className="row">
        <b>Turn {turn.turn}</b>
        <span className="hint grow">{moment(turn.time)}</span>
        {turn.undone && <span className="tag">Undone</span>}
        <Counts files={turn.files} />
      </span>
      <span className="clamp muted">{turn.prompt || count(turn.files.length, "file")}</span>
    </button>
  );
}

function Standing({ diff }: { diff: DiffReply }) {
  if (diff.files.length) return <Files files={diff.files} />;
  return (
    <Blank icon={FileDiff} title={diff.turns.length ? "None of its changes still stands" : "No change is on record"}>
      What it changes on disk is shown here, whether by an edit or by a command.
    </Blank>
  );
}

function OneTurn({ agent, turn, writes }: { agent: Agent; turn: TurnReply; writes: number }) {
  const { diff, error } = useDiff(agent, turn.turn, writes);
  return (
    <>
      <p className="muted">{turn.prompt}</p>
      <Notice tone="bad">{error}</Notice>
      <Notice tone="info">{turn.undone && "This turn has been undone."}</Notice>
      <Notice tone="info">{turn.commits && "The repository went to another commit during this turn."}</Notice>
      <Notice tone="warn">{turn.left_out.length > 0 && `Not kept: ${turn.left_out.join(", ")}`}</Notice>
      {diff && <Files files={diff.files} />}
    </>
  );
}

/** Why a running agent's changes are not being kept, if they are not. */
function NotKept({ agent }: { agent: Agent }) {
  const arrow = agent.arrows.find(({ card }) => card === "checkpoints");
  if (agent.status === "ended" || arrow?.state === "live") return null;
  if (arrow) return <Notice tone="warn">{arrow.reason}</Notice>;
  return (
    <Notice tone="warn">
      Its changes are not being kept.
      <button
        type="button"
        className="link"
        onClick={() => attempt(putArrow(nodeId("agent", agent.id), "checkpoints"))}
      >
        Switch Checkpoints on
      </button>
    </Notice>
  );
}
