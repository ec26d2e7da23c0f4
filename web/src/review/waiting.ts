/** What waits for the person's decision. It comes from files that the stream does not follow, so the page asks. */

import { create } from "zustand";
import { api } from "../host/api";
import type { Board } from "../host/board";
import { useBoard } from "../host/store";
import type { ProjectFileReply } from "../host/types";
import { rulesAction } from "../settings/rules/drafts";

/** A rules file that has dropped or changed blocking rules, which stay in force until the person accepts that. */
export type HeldChange = { path: string; rules: string[] };

export const useWaiting = create(() => ({ projects: [] as ProjectFileReply[], held: [] as HeldChange[], error: "" }));

export async function refreshWaiting() {
  try {
    const projects = await api<ProjectFileReply[]>("GET", "/v1/trust/waiting");
    const held = useBoard.getState().cards.reminders ? await rulesAction<HeldChange[]>("waiting", {}) : [];
    useWaiting.setState({ projects, held, error: "" });
  } catch (failure) {
    useWaiting.setState({ error: (failure as Error).message });
  }
}

/** Ask again when an agent comes or goes, and when the Reminders card, which names held rules, is drawn anew. */
export function followWaiting() {
  useBoard.subscribe((board, before) => {
    const reconnected = board.connections !== before.connections;
    if (reconnected || running(board) !== running(before) || board.views.reminders !== before.views.reminders)
      refreshWaiting();
  });
}

const running = (board: Board) =>
  Object.keys(board.agents)
    .filter((id) => board.agents[id]?.status !== "ended")
    .join();
