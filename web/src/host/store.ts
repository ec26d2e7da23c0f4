/** The board as the host last told it. Only the stream writes it, except for a position that was just dragged. */

import { create } from "zustand";
import type { Arrow, Board } from "./board";
import { parse } from "./ids";

type Live = Board & {
  link: "connecting" | "live" | "away" | "locked";
  /** The host's clock minus this machine's, in seconds. They differ through an SSH tunnel. */
  skew: number;
  home: string;
  /** How often the stream has connected. What was loaded before an outage is loaded again after it. */
  connections: number;
  /** The host has been upgraded since this page was loaded. */
  outdated: boolean;
};

export const EMPTY: Board = {
  agents: {},
  cards: {},
  views: {},
  inbox: {},
  defaults: {},
  plans: {},
  positions: {},
  preferences: {},
};
const NONE: Arrow[] = [];

export const useBoard = create<Live>(() => ({
  ...EMPTY,
  link: "connecting",
  skew: 0,
  home: "",
  connections: 0,
  outdated: false,
}));

/** Wait a moment for the stream to bring the result of a request. */
export async function caughtUp(isThere: (board: Board) => boolean) {
  for (let tries = 0; tries < 100 && !isThere(useBoard.getState()); tries++)
    await new Promise((resolve) => setTimeout(resolve, 50));
}

/** The arrows that leave an agent's node or a "new agents" node. */
export function arrowsOf(board: Board, source: string): Arrow[] {
  const { kind, key } = parse(source);
  if (kind === "agent") return board.agents[key]?.arrows ?? NONE;
  return (key ? board.plans[key]?.arrows : board.defaults[""]) ?? NONE;
}

export function arrowOf(board: Board, source: string, card: string) {
  return arrowsOf(board, source).find((arrow) => arrow.card === card);
}

/** The arrow as it is stored. For a project, that is only what it adds to the defaults for everywhere. */
export function storedArrow(board: Board, source: string, card: string) {
  const { kind, key } = parse(source);
  return kind === "agent" ? arrowOf(board, source, card) : board.defaults[key]?.find((arrow) => arrow.card === card);
}

/** Whether an arrow in this state answers permission dialogs, or will for each new agent. It is then drawn in red. */
export const approves = (board: Board, card: string, state = "default") =>
  !!board.cards[card]?.approves && ["live", "partly", "default"].includes(state);

export function nameOf(board: Board, node: string) {
  const { kind, key } = parse(node);
  if (kind === "agent") return board.agents[key]?.name ?? "";
  if (kind === "card") return board.cards[key]?.title ?? key;
  return key ? `New agents in ${projectName(board, key)}` : "New agents";
}

/** Where a project's default arrow comes from, or why the project has none, if its own defaults do not say. */
export function originOf(board: Board, source: string, card: string) {
  const { kind, key } = parse(source);
  if (kind !== "defaults") return "";
  if (board.plans[key]?.opted_out.includes(card)) return "Switched off for this project.";
  const origin = arrowOf(board, source, card)?.origin ?? "own";
  return { own: "", everywhere: "From the defaults for everywhere.", folder: "From the project's folder." }[origin];
}

export const lastPart = (path: string) => path.split("/").findLast(Boolean) ?? path;

/** A project's folder, with as many of those above it as tell it from the board's other projects. */
export function projectName(board: Board, project: string) {
  const placed = Object.keys(board.positions)
    .map(parse)
    .filter(({ kind }) => kind === "defaults");
  const others = [
    ...Object.values(board.agents).map((agent) => agent.project),
    ...Object.keys(board.defaults),
    ...placed.map(({ key }) => key),
  ].filter((other) => other !== project);
  const parts = project.split("/");
  for (let length = 1; length < parts.length; length++) {
    const name = parts.slice(-length).join("/");
    if (name && !others.some((other) => other.endsWith(`/${name}`))) return name;
  }
  return project;
}

export function shortPath(path: string) {
  const { home } = useBoard.getState();
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
