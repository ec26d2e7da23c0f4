/** React Flow's edges, each with the place of its label if it has one. */

import type { Edge, Node } from "@xyflow/react";
import { useMemo } from "react";
import { useShallow } from "zustand/shallow";
import type { Board } from "../host/board";
import { parse, parseArrow } from "../host/ids";
import { arrowOf, nameOf, useBoard } from "../host/store";
import type { Point } from "../host/types";
import { useUi } from "../ui/state";
import { placeLabels } from "./curves";
import { arrowIds } from "./graph";

export type ArrowEdgeType = Edge<Point>;

export const CROWD = 16;
const LETTER = 6;
const ICON_AND_PADDING = 32;
const DELETE_BUTTON = 24;

export const boxOf = ({ position, measured }: Node) => ({
  ...position,
  width: measured?.width ?? 0,
  height: measured?.height ?? 0,
});

/** Only an arrow in trouble, or the selected one, is labelled. In a crowd, only failing counts as trouble. */
function labelOf(board: Board, id: string, selected: boolean, crowded: boolean) {
  const ends = parseArrow(id);
  if (!ends) return "";
  const state = arrowOf(board, ends.source, ends.card)?.state ?? "default";
  const ended = board.agents[parse(ends.source).key]?.status === "ended";
  const troubled = crowded ? state === "failing" : !["live", "default"].includes(state);
  return selected || (troubled && !ended) ? state : "";
}

export function useEdges(nodes: Node[]): ArrowEdgeType[] {
  const ids = useBoard(useShallow(arrowIds));
  const selected = useUi((ui) => ui.selected);
  const cards = useBoard((board) => board.cards);
  const crowded = ids.length > CROWD;
  const labels = useBoard(useShallow((board) => ids.map((id) => labelOf(board, id, id === selected, crowded))));

  const edges = useMemo(() => {
    const board = { ...useBoard.getState(), cards };
    return ids.flatMap((id) => {
      const ends = parseArrow(id);
      if (!ends) return [];
      const { source, target } = ends;
      const ariaLabel = `Arrow from ${nameOf(board, source)} to ${nameOf(board, target)}`;
      // Each arrow is also a button on its agent, so a crowd of them need not come first in the tab order.
      return { id, source, target, type: "arrow", selected: id === selected, ariaLabel, focusable: !crowded };
    });
  }, [ids, cards, selected, crowded]);

  return useMemo(() => {
    const boxes = new Map(nodes.map((node) => [node.id, boxOf(node)]));
    const wanted = edges.flatMap(({ id, source, target, selected }, index) => {
      const [from, to, text] = [boxes.get(source), boxes.get(target), labels[index]];
      if (!from || !to || !text) return [];
      const width = text.length * LETTER + ICON_AND_PADDING + (selected ? DELETE_BUTTON : 0);
      return { id, from, to, width, selected };
    });
    wanted.sort((a, b) => Number(b.selected) - Number(a.selected));
    const places = placeLabels(wanted, [...boxes.values()]);
    return edges.map((edge) => (places.has(edge.id) ? { ...edge, data: places.get(edge.id) } : edge));
  }, [edges, labels, nodes]);
}
