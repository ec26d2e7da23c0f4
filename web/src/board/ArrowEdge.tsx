import {
  BaseEdge,
  EdgeLabelRenderer,
  type EdgeProps,
  getBezierPath,
  type InternalNode,
  Position,
  useInternalNode,
} from "@xyflow/react";
import { X } from "lucide-react";
import { parse } from "../host/ids";
import { arrowOf, useBoard } from "../host/store";
import { IconButton } from "../ui/controls";
import { STATE_ICONS } from "../ui/marks";
import { select, useUi } from "../ui/state";
import { remove } from "./intents";
import { isOn } from "./parts";

/** As `--handle-top` in the style sheet. */
const HANDLE_TOP = 28;
const HEAD = 9;
const CLEARANCE = 5;

const middle = (node: InternalNode) => node.position.x + (node.measured.width ?? 0) / 2;

/** The arrow joins the two sides that face each other. */
function course(from: InternalNode, to: InternalNode) {
  const way = middle(from) < middle(to) ? 1 : -1;
  const tip = { x: middle(to) - way * ((to.measured.width ?? 0) / 2 + CLEARANCE), y: to.position.y + HANDLE_TOP };
  const [path, x, y] = getBezierPath({
    sourceX: middle(from) + (way * (from.measured.width ?? 0)) / 2,
    sourceY: from.position.y + HANDLE_TOP,
    sourcePosition: way > 0 ? Position.Right : Position.Left,
    targetX: tip.x - way * HEAD,
    targetY: tip.y,
    targetPosition: way > 0 ? Position.Left : Position.Right,
  });
  return { path, x, y, head: `M${tip.x} ${tip.y}l${-way * HEAD} -4.5v9z` };
}

export function ArrowEdge({ id, source, target, selected }: EdgeProps) {
  const [from, to] = [useInternalNode(source), useInternalNode(target)];
  const card = parse(target).key;
  const state = useBoard((board) => arrowOf(board, source, card)?.state ?? "default");
  const danger = useBoard((board) => board.cards[card]?.approves && isOn(state));
  const ended = useBoard((board) => board.agents[parse(source).key]?.status === "ended");
  const near = useUi((ui) => [ui.hovered, ui.selected].some((node) => node === source || node === target));
  if (!from || !to) return null;
  const { path, x, y, head } = course(from, to);
  const Icon = STATE_ICONS[state];
  const troubled = state !== "live" && state !== "default" && !ended;
  return (
    <g className="arrow" data-state={state} data-danger={danger} data-near={near || selected} data-ended={ended}>
      <BaseEdge path={path} interactionWidth={16} />
      <path className="arrow-head" d={head} />
      {(troubled || selected) && (
        <EdgeLabelRenderer>
          <div
            className="arrow-label nodrag nopan"
            data-state={state}
            data-near={near || selected}
            style={{ transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` }}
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
