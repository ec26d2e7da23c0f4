/** The inbox's items, and the one that the person has opened. */

import { create } from "zustand";
import type { Board } from "../host/board";
import { useBoard } from "../host/store";
import type { ItemReply } from "../host/types";
import { useUi } from "../ui/state";

export type Item = ItemReply;

export const KINDS: Record<Item["kind"], string> = {
  permission: "Permission",
  question: "Question",
  plan: "Plan",
  turn: "Finished",
  trust: "Trust",
  note: "Note",
  change: "Held change",
};

/** Only the person changes this. An item that closes stays on the screen, so no other can take its place. */
export const useOpened = create<{ item?: Item }>(() => ({}));

export const oldestFirst = (board: Board) => Object.values(board.inbox).sort((a, b) => a.since - b.since);

/** Its agent stands still until it is answered. */
export const holdsUp = ({ kind }: Pick<Item, "kind">) => ["permission", "question", "plan"].includes(kind);

export const whoAsks = (item: Item) => [item.agent, item.subagent, item.card].filter(Boolean).join(" › ");

export function openItem(id: string) {
  useOpened.setState({ item: useBoard.getState().inbox[id] });
  useUi.setState({ page: "inbox" });
}
