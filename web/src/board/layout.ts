/** Where nodes go. Cards stand in a column in the middle, with agents on both sides, so few arrows pass behind a node. */

import { parse } from "../host/ids";
import type { Point } from "../host/types";

export type Size = { width: number; height: number };
export type Box = Point & Size;
type Points = Record<string, Point>;

const GAP = 20;
const LANE = 130; // between the cards and the agents, for the arrows
const USUAL = {
  agent: { width: 356, height: 136 },
  card: { width: 300, height: 60 },
  defaults: { width: 356, height: 100 },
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
const room = (stage: number) => ({ columns: 2 + 2 * Math.floor(stage / 5), height: 460 + stage * 110 });

function agentPlace(taken: Box[], size: Size, stage: number): Box {
  const { columns, height } = room(stage);
  for (let column = 0; column < columns; column++) {
    const out = LANE + Math.floor(column / 2) * (USUAL.agent.width + 2 * GAP);
    const x = column % 2 ? USUAL.card.width + out : -out - size.width;
    const box = clearOf(taken, { x, y: 0, ...size });
    if (box.y + size.height <= height) return box;
  }
  return agentPlace(taken, size, stage + 1);
}

/** Positions for those of `ids` that have none yet. Many at once fill column after column, and so stay in order. */
export function place(ids: string[], positions: Points, sizeOf: (id: string) => Size): Points {
  const fresh = ids.filter((id) => !positions[id]);
  if (!fresh.length) return {};
  const isCard = (id: string) => parse(id).kind === "card";
  const needed = fresh.reduce((sum, id) => sum + (isCard(id) ? 0 : sizeOf(id).height + GAP), 0);
  let stage = 0;
  while (room(stage).columns * room(stage).height < needed) stage++;

  const taken = Object.entries(spread(ids, positions, sizeOf)).map(([id, point]) => ({ ...point, ...sizeOf(id) }));
  const placed: Points = {};
  for (const id of fresh) {
    const box = isCard(id) ? clearOf(taken, { x: 0, y: 0, ...sizeOf(id) }) : agentPlace(taken, sizeOf(id), stage);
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
