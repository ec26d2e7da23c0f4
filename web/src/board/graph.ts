/** Which nodes and arrows the board has. */

import type { Board } from "../host/board";
import { arrowId, nodeId, parse } from "../host/ids";
import { arrowsOf } from "../host/store";

/** All that an arrow can start at. The "new agents" node for everywhere is always there. */
export function sources(board: Board) {
  const placed = Object.keys(board.positions).filter((id) => parse(id).kind === "defaults");
  const optingOut = Object.keys(board.plans).filter((project) => board.plans[project]?.opted_out.length);
  const projects = ["", ...Object.keys(board.defaults), ...optingOut].map((project) => nodeId("defaults", project));
  const agents = Object.values(board.agents).sort(
    (a, b) => a.project.localeCompare(b.project) || a.started - b.started,
  );
  return [...new Set([...projects, ...placed]), ...agents.map((agent) => nodeId("agent", agent.id))];
}

/** A card is on the board if it was put there, or an arrow points at it. Cards follow their agents' order. */
export function nodeIds(board: Board) {
  const from = sources(board);
  const placed = Object.keys(board.cards).filter((name) => board.positions[nodeId("card", name)]);
  const used = from.flatMap((source) => arrowsOf(board, source).map((arrow) => arrow.card));
  return [...from, ...[...new Set([...used, ...placed])].map((name) => nodeId("card", name))];
}

export function arrowIds(board: Board) {
  return sources(board).flatMap((source) => arrowsOf(board, source).map((arrow) => arrowId(source, arrow.card)));
}
