/** What this tab shows, apart from the board. */

import type { ReactNode } from "react";
import { create } from "zustand";

export type AgentTab = "arrows" | "views" | "activity" | "why";
type Toast = { id: number; text: string; bad?: boolean; undo?: () => void };

type Ui = {
  /** The key of one of `PAGES`. */
  page: string;
  /** The node or arrow in the inspector. */
  selected: string | null;
  hovered: string | null;
  tab: AgentTab;
  /** A node to bring into view. It is a new object for each request. */
  sought: { id: string } | null;
  /** The agent whose terminal takes the keyboard when it appears. */
  typing: string | null;
  /** The agent whose terminal fills the window. */
  enlarged: string | null;
  dialogs: ReactNode[];
  toasts: Toast[];
};

export const useUi = create<Ui>(() => ({
  page: "board",
  selected: null,
  hovered: null,
  tab: "arrows",
  sought: null,
  typing: null,
  enlarged: null,
  dialogs: [],
  toasts: [],
}));

export const select = (selected: string | null) => useUi.setState({ selected });
export const seek = (id: string) => useUi.setState({ page: "board", sought: { id } });
export const openDialog = (dialog: ReactNode) => useUi.setState(({ dialogs }) => ({ dialogs: [...dialogs, dialog] }));
export const replaceDialog = (dialog: ReactNode) =>
  useUi.setState(({ dialogs }) => ({ dialogs: dialogs.with(-1, dialog) }));
export const closeDialog = () => useUi.setState(({ dialogs }) => ({ dialogs: dialogs.slice(0, -1) }));

let toasts = 0;

export function toast(text: string, { bad, undo }: Pick<Toast, "bad" | "undo"> = {}) {
  const id = ++toasts;
  useUi.setState((ui) => ({
    toasts: [...ui.toasts.filter((old) => old.text !== text).slice(-2), { id, text, bad, undo }],
  }));
  setTimeout(() => dismiss(id), bad || undo ? 12_000 : 4000);
}

export const dismiss = (id: number) => useUi.setState((ui) => ({ toasts: ui.toasts.filter((one) => one.id !== id) }));

/** Take back the latest change whose toast is still showing, or that of the toast `id`. */
export function undo(id?: number) {
  const last = useUi.getState().toasts.findLast((one) => one.undo && (id === undefined || one.id === id));
  if (!last) return;
  dismiss(last.id);
  last.undo?.();
}

/** For work that has no form to show its failure in. */
export const attempt = (work: Promise<unknown>) => void work.catch((error) => toast(error.message, { bad: true }));
