/** A move shows at once, before the host has heard of it. */

import { api } from "./api";
import { useBoard } from "./store";
import type { Point } from "./types";

const ECHO_MS = 2000;
const movedAt = new Map<string, number>();
let sending: Promise<unknown> = Promise.resolve();

/** What the stream says of such a node may be an earlier move of ours, which would make it jump back. */
export const justMoved = (node: string) => Date.now() - (movedAt.get(node) ?? 0) < ECHO_MS;

/** Null takes a node off the board. Moves reach the host in order. */
export function move(moves: Record<string, Point | null>) {
  const merged = Object.entries({ ...useBoard.getState().positions, ...moves });
  useBoard.setState({ positions: Object.fromEntries(merged.filter((entry): entry is [string, Point] => !!entry[1])) });
  for (const node in moves) movedAt.set(node, Date.now());
  const send = () => api("PATCH", "/v1/canvas/positions", moves);
  sending = sending.then(send, send);
  return sending;
}
