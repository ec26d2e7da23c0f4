/** The board as the host last told it. Only the stream writes it, except for a position that was just dragged. */

import { create } from "zustand";
import type { Arrow, Board } from "./board";
import { parse } from "./ids";

type Live = Board & {
  link: "connecting" | "live" | "away" | "locked";
  /** The host's clock minus this machine's, in seconds. They differ through an SSH tunnel. */
  skew: number;
  home: string;
  /** The host has been upgraded since this page was loaded. */
  outdated: boolean;
};

export const EMPTY: Board = { agents: {}, cards: {}, views: {}, defaults: {}, positions: {} };
const NONE: Arrow[] = [];

export const useBoard = create<Live>(() => ({ ...EMPTY, link: "connecting", skew: 0, home: "", outdated: false }));

/** The arrows that leave an agent's node or a "new agents" node. */
export function arrowsOf(board: Board, source: string): Arrow[] {
  const { kind, key } = parse(source);
  return (kind === "agent" ? board.agents[key]?.arrows : board.defaults[key]) ?? NONE;
}

export function arrowOf(board: Board, source: string, card: string) {
  return arrowsOf(board, source).find((arrow) => arrow.card === card);
}

export function nameOf(board: Board, node: string) {
  const { kind, key } = parse(node);
  if (kind === "agent") return board.agents[key]?.name ?? "";
  if (kind === "card") return board.cards[key]?.title ?? key;
  return key ? `New agents in ${lastPart(key)}` : "New agents";
}

export const lastPart = (path: string) => path.split("/").findLast(Boolean) ?? path;

export function shortPath(path: string) {
  const { home } = useBoard.getState();
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
