/** React Flow's nodes. They hold only ids and places, so an agent's news redraws that agent's node and no other. */

import type { Node, OnNodesChange } from "@xyflow/react";
import { useEffect, useMemo, useRef, useState } from "react";
import { useShallow } from "zustand/shallow";
import { parse } from "../host/ids";
import { move } from "../host/positions";
import { nameOf, useBoard } from "../host/store";
import { holdStill } from "../host/stream";
import type { Point } from "../host/types";
import { attempt, select, useUi } from "../ui/state";
import { nodeIds } from "./graph";
import { place, type Size, spread, usualSize } from "./layout";

const NO_DATA = {};

export function useNodes() {
  const ids = useBoard(useShallow(nodeIds));
  const names = useBoard(useShallow((board) => ids.map((id) => nameOf(board, id))));
  const positions = useBoard((board) => board.positions);
  const selected = useUi((ui) => ui.selected);
  const [sizes, setSizes] = useState<Record<string, Size>>({});
  const [dragged, setDragged] = useState<Record<string, Point>>({});
  const sizeOf = useMemo(() => (id: string) => sizes[id] ?? usualSize(id), [sizes]);
  const measured = ids.every((id) => sizes[id]);

  const fresh = useMemo(() => place(ids, positions, sizeOf), [ids, positions, sizeOf]);
  const shown = useMemo(() => spread(ids, { ...positions, ...fresh }, sizeOf), [ids, positions, fresh, sizeOf]);
  useEffect(() => {
    if (measured && Object.keys(fresh).length) attempt(move(fresh));
  }, [measured, fresh]);

  const last = useRef(new Map<string, Node>());
  const nodes = useMemo(() => {
    const made = ids.map((id, index): Node => {
      const position = dragged[id] ?? shown[id] ?? { x: 0, y: 0 };
      const old = last.current.get(id);
      const unmoved = old?.position.x === position.x && old.position.y === position.y;
      const ariaLabel = names[index];
      if (unmoved && old.measured === sizes[id] && old.selected === (id === selected) && old.ariaLabel === ariaLabel)
        return old;
      return {
        id,
        type: parse(id).kind,
        data: NO_DATA,
        position,
        measured: sizes[id],
        selected: id === selected,
        ariaLabel,
      };
    });
    last.current = new Map(made.map((node) => [node.id, node]));
    return made;
  }, [ids, names, shown, dragged, sizes, selected]);

  const onNodesChange: OnNodesChange = (changes) => {
    for (const change of changes) {
      if (change.type === "select" && change.selected) select(change.id);
      if (change.type === "dimensions" && change.dimensions) {
        const { id, dimensions } = change;
        setSizes((known) => ({ ...known, [id]: dimensions }));
      }
      if (change.type === "position" && change.position) {
        const moved = { [change.id]: { x: Math.round(change.position.x), y: Math.round(change.position.y) } };
        holdStill(!!change.dragging);
        setDragged(change.dragging ? moved : {});
        // Nodes that were pushed down stay where the person saw them.
        const pushed = Object.entries(shown).filter(([id, { y }]) => y !== positions[id]?.y);
        if (!change.dragging) attempt(move({ ...Object.fromEntries(pushed), ...moved }));
      }
    }
  };

  return { nodes, onNodesChange, ready: measured, tidy: () => move(place(ids, {}, sizeOf)) };
}
