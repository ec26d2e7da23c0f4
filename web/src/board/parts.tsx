/** What the nodes have in common. */

import { Handle, Position } from "@xyflow/react";
import { Plus, ShieldOff } from "lucide-react";
import { memo, type SyntheticEvent } from "react";
import type { Arrow, State } from "../host/board";
import { arrowId } from "../host/ids";
import { approves, useBoard } from "../host/store";
import { STATE_ICONS } from "../ui/marks";
import { select, useUi } from "../ui/state";
import { switchOff } from "./intents";

/** Spread on a control inside a node: using it neither drags nor selects the node. */
export const OWN_INPUT = { className: "nodrag nokey", onClick: (event: SyntheticEvent) => event.stopPropagation() };

export const Handles = memo(function Handles({ type, fixed }: { type: "source" | "target"; fixed?: boolean }) {
  return [Position.Left, Position.Right].map((side) => (
    <Handle key={side} id={side} type={type} position={side} isConnectable={!fixed} title="Drag to draw an arrow" />
  ));
});

export function Chips({ source, arrows, fixed }: { source: string; arrows: Arrow[]; fixed?: boolean }) {
  if (fixed && !arrows.length) return null;
  return (
    <div className="chips">
      {arrows.map(({ card, state, reason }) => (
        <Chip key={card} source={source} card={card} state={state} reason={reason} />
      ))}
      {!fixed && <AddChip source={source} first={!arrows.length} />}
    </div>
  );
}

type ChipProps = { source: string; card: string; state?: State; reason?: string };

const Chip = memo(function Chip({ source, card, state, reason }: ChipProps) {
  const title = useBoard((board) => board.cards[card]?.title ?? card);
  const danger = useBoard((board) => approves(board, card, state));
  const Icon = danger ? ShieldOff : STATE_ICONS[state ?? "default"];
  return (
    <button
      type="button"
      className="chip nodrag nokey"
      data-state={state ?? "default"}
      data-danger={danger}
      aria-label={`${title}: ${state ?? "default"}`}
      title={[state, reason].filter(Boolean).join(": ")}
      onClick={(event) => {
        event.stopPropagation();
        select(arrowId(source, card));
      }}
      onKeyDown={({ key, currentTarget }) => {
        if (key !== "Delete" && key !== "Backspace") return;
        currentTarget.closest<HTMLElement>(".react-flow__node")?.focus();
        switchOff(source, card);
      }}
    >
      <Icon />
      <span className="cut">{title}</span>
    </button>
  );
});

const AddChip = memo(function AddChip({ source, first }: { source: string; first: boolean }) {
  return (
    <button
      type="button"
      className="chip add nodrag nokey"
      aria-label="Add an arrow"
      title="Add an arrow"
      onClick={(event) => {
        event.stopPropagation();
        useUi.setState({ selected: source, tab: "arrows" });
      }}
    >
      <Plus />
      {first && "Add an arrow"}
    </button>
  );
});
