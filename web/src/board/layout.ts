/** Where nodes go. Cards stand in a column in the middle, with agents on both sides, so few arrows pass behind a node. */

import { parse } from "../host/ids";
import type { Point } from "../host/types";

export type Size = { width: number; height: number };
type Box = Point & Size;
type Points = Record<string, Point>;

const GAP = 20;
const LANE = 130; // between the cards and the agents, for the arrows
const USUAL = {
  agent: { width: 330, height: 136 },
  card: { width: 270, height: 60 },
  defaults: { width: 330, height: 100 },
};

export const usualSize = (id: string): Size => USUAL[parse(id).kind];

const inLine = (a: Box, b: Box) => a.x < b.x + b.width && b.x < a.x + a.width;
const downwards = (a: Box, b: Box) => a.y - b.y;

/** The box, moved down to the first place where it covers none of the others. */
function clearOf(others: Box[], box: Box): Box {
  let { y } = box;
  for (const other of others.filter((other) => inLine(other, box)).sort(downwards))
    if (y < other.y + other.height + GAP && other.y < y + box.height + GAP) y = other.y + other.height + GAP;
  return { ...box, y };
}

/** The board grows outwards in the shape of a screen: each further pair of columns comes with more height. */
function agentPlace(taken: Box[], size: Size): Box {
  for (let step = 0; ; step++) {
    const [pairs, height] = [1 + Math.floor(step / 4), 700 + step * 100];
    for (let column = 0; column < pairs * 2; column++) {
      const out = LANE + Math.floor(column / 2) * (USUAL.agent.width + 2 * GAP);
      const x = column % 2 ? USUAL.card.width + out : -out - size.width;
      const box = clearOf(taken, { x, y: 0, ...size });
      if (box.y + size.height <= height) return box;
    }
  }
}

/** Positions for those of `ids` that have none yet. */
export function place(ids: string[], positions: Points, sizeOf: (id: string) => Size): Points {
  const fresh = ids.filter((id) => !positions[id]);
  if (!fresh.length) return {};
  const taken = Object.entries(spread(ids, positions, sizeOf)).map(([id, point]) => ({ ...point, ...sizeOf(id) }));
  const placed: Points = {};
  for (const id of fresh) {
    const box =
      parse(id).kind === "card" ? clearOf(taken, { x: 0, y: 0, ...sizeOf(id) }) : agentPlace(taken, sizeOf(id));
    taken.push(box);
    placed[id] = { x: box.x, y: box.y };
  }
  return placed;
}

/** Positions to show. A node that has grown pushes those below it down, and they come back when it shrinks. */
export function spread(ids: string[], positions: Points, sizeOf: (id: string) => Size): Points {
  const boxes = ids.flatMap((id) => (positions[id] ? [{ id, ...positions[id], ...sizeOf(id) }] : []));
  const above: Box[] = [];
  const shown: Points = {};
  for (const box of boxes.sort(downwards)) {
    const clear = clearOf(above, box);
    above.push(clear);
    shown[box.id] = { x: clear.x, y: clear.y };
  }
  return shown;
}
