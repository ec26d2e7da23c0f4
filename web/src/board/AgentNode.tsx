import type { NodeProps } from "@xyflow/react";
import { ChevronDown, ChevronUp, Folder, GitBranch, Play, RotateCw, X } from "lucide-react";
import { memo, useState } from "react";
import { clearAgent } from "../host/actions";
import type { Agent, Arrow } from "../host/board";
import { parse } from "../host/ids";
import { projectName, shortPath, useBoard } from "../host/store";
import { holdsUp, KINDS, openItem } from "../inbox/items";
import { TerminalBox } from "../terminal/TerminalBox";
import { Button, IconButton } from "../ui/controls";
import { useTask } from "../ui/hooks";
import { StatusPill } from "../ui/marks";
import { attempt, toast } from "../ui/state";
import { Elapsed, View } from "../ui/View";
import { restartNow, resume } from "./intents";
import { Chips, Handles, OWN_INPUT } from "./parts";

export const AgentNode = ({ id }: NodeProps) => <AgentCard id={id} />;

/** Apart from the node, whose properties change on every frame of a drag. */
const AgentCard = memo(function AgentCard({ id }: { id: string }) {
  const agent = useBoard((board) => board.agents[parse(id).key]);
  if (!agent) return null;
  const ended = agent.status === "ended";
  return (
    <div className="node agent" data-status={agent.status}>
      <div className="node-head">
        <h2 className="cut" title={agent.name}>
          {agent.name}
        </h2>
        <StatusPill status={agent.status} />
        {ended && (
          <span {...OWN_INPUT} className="row nodrag nokey">
            <Resume agent={agent} />
            <IconButton icon={X} label={`Clear ${agent.name}`} onClick={() => attempt(clearAgent(agent.id))} />
          </span>
        )}
      </div>
      <AgentFacts agent={agent} />
      <Chips source={id} arrows={agent.arrows} fixed={ended} />
      <Waits agent={agent} />
      {agent.arrows.some((arrow) => arrow.state === "needs restart") && (
        <div className="node-section restart">
          A change waits for a restart.
          <span {...OWN_INPUT}>
            <Button small icon={RotateCw} onClick={() => restartNow(agent.id)}>
              Restart now
            </Button>
          </span>
        </div>
      )}
      {agent.arrows.map((arrow) => (
        <Band key={arrow.card} arrow={arrow} node={id} />
      ))}
      {agent.terminal && <TerminalBox key={agent.started} agent={agent.id} name={agent.name} />}
      <Handles type="source" fixed={ended} />
    </div>
  );
});

export function Resume({ agent }: { agent: Agent }) {
  const task = useTask();
  if (!agent.session) return null;
  const go = () => resume(agent.id).catch((error) => toast(error.message, { bad: true }));
  return (
    <Button small icon={Play} busy={task.busy} onClick={() => task.run(go)}>
      Resume
    </Button>
  );
}

export function AgentFacts({ agent }: { agent: Agent }) {
  const project = useBoard((board) => projectName(board, agent.project));
  const model = [agent.model, agent.provider].filter(Boolean).join(" on ");
  return (
    <div className="facts">
      <p title={model}>
        <b>{agent.title}</b>
        <span className="cut">{model}</span>
      </p>
      <p title={shortPath(agent.cwd)}>
        <Folder />
        <span className="cut">{project}</span>
        {agent.branch && <GitBranch />}
        <span className="cut">{agent.branch}</span>
      </p>
      {agent.verdict && (
        <p title={agent.verdict}>
          <span className="cut">{agent.verdict}</span>
        </p>
      )}
    </div>
  );
}

/** What it waits for most, which opens in the inbox. A card's own items are in its band. */
function Waits({ agent }: { agent: Agent }) {
  const item = agent.waits_for.find(holdsUp) ?? agent.waits_for.find(({ kind }) => kind === "trust");
  if (!item) return null;
  return (
    <div {...OWN_INPUT} className="node-section nodrag nokey">
      <button type="button" className="waits" title={item.text} onClick={() => openItem(item.id)}>
        <b>{KINDS[item.kind]}</b>
        <span className="cut grow">{item.text}</span>
        <Elapsed since={item.since} />
      </button>
    </div>
  );
}

/** A plugin's band. It unfolds into its pane, where it has one. */
function Band({ arrow, node }: { arrow: Arrow; node: string }) {
  const title = useBoard((board) => board.cards[arrow.card]?.title ?? arrow.card);
  const [open, setOpen] = useState(false);
  const drawing = (open && arrow.pane) || arrow.band;
  if (!drawing?.lines.length) return null;
  return (
    <div className="node-section band" data-card={arrow.card}>
      <View drawing={drawing} node={node} />
      {arrow.pane && (
        <span {...OWN_INPUT}>
          <IconButton
            icon={open ? ChevronUp : ChevronDown}
            label={`${open ? "Less" : "More"} of ${title}`}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        </span>
      )}
    </div>
  );
}
