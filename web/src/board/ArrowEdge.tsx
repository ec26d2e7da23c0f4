import { BaseEdge, EdgeLabelRenderer, type EdgeProps, useInternalNode } from "@xyflow/react";
import { X } from "lucide-react";
import { parse } from "../host/ids";
import { approves, arrowOf, useBoard } from "../host/store";
import { IconButton } from "../ui/controls";
import { STATE_ICONS } from "../ui/marks";
import { select, useUi } from "../ui/state";
import { curve } from "./curves";
import { remove } from "./intents";
import { type ArrowEdgeType, boxOf } from "./useEdges";

export function ArrowEdge({ id, source, target, selected, data }: EdgeProps<ArrowEdgeType>) {
  const [from, to] = [useInternalNode(source), useInternalNode(target)];
  const card = parse(target).key;
  const state = useBoard((board) => arrowOf(board, source, card)?.state ?? "default");
  const danger = useBoard((board) => approves(board, card, state));
  const ended = useBoard((board) => board.agents[parse(source).key]?.status === "ended");
  const near = useUi((ui) => [ui.hovered, ui.selected].some((node) => node === source || node === target));
  if (!from || !to) return null;
  const { path, head, at } = curve(boxOf(from), boxOf(to));
  const Icon = STATE_ICONS[state];
  // The selected arrow shows its × even where there is no room for it.
  const label = data ?? (selected && at(0.5));
  return (
    <g className="arrow" data-state={state} data-danger={danger} data-near={near || selected} data-ended={ended}>
      <BaseEdge path={path} interactionWidth={16} />
      <path className="arrow-head" d={head} />
      {label && (
        <EdgeLabelRenderer>
          <div
            className="arrow-label nodrag nopan"
            data-state={state}
            data-danger={danger}
            data-selected={selected}
            style={{ transform: `translate(-50%, -50%) translate(${label.x}px, ${label.y}px)` }}
          >
            <button type="button" tabIndex={-1} aria-label={state} onClick={() => select(id)}>
              <Icon />
              <span>{state}</span>
            </button>
            {selected && <IconButton icon={X} label="Delete this arrow" onClick={() => remove(id)} />}
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}
