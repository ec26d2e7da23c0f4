/** What waits for the person's decision. It comes from files that the stream does not follow, so the page asks. */

import { create } from "zustand";
import { api } from "../host/api";
import { useBoard } from "../host/store";
import type { ProjectFileReply } from "../host/types";
import { rulesAction } from "../settings/rules/drafts";

/** A rules file that has dropped or changed blocking rules, which stay in force until the person accepts that. */
export type HeldChange = { path: string; rules: string[] };

const EVERY_MS = 5000;

export const useWaiting = create(() => ({ projects: [] as ProjectFileReply[], held: [] as HeldChange[], error: "" }));

export async function refreshWaiting() {
  try {
    const projects = await api<ProjectFileReply[]>("GET", "/v1/trust/waiting");
    const held = useBoard.getState().cards.reminders ? await rulesAction<HeldChange[]>("held_changes", {}) : [];
    useWaiting.setState({ projects, held, error: "" });
  } catch (failure) {
    useWaiting.setState({ error: (failure as Error).message });
  }
}

export function followWaiting() {
  setInterval(() => document.hidden || useBoard.getState().link !== "live" || refreshWaiting(), EVERY_MS);
  useBoard.subscribe(({ agents, connections }, before) => {
    if (connections !== before.connections || Object.keys(agents).length !== Object.keys(before.agents).length)
      refreshWaiting();
  });
}
