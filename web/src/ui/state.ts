/** What this tab shows, apart from the board. */

import type { ReactNode } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";

export type AgentTab = "arrows" | "views" | "activity" | "why";
type Toast = { id: number; text: string; bad: boolean };

type Ui = {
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
  selected: null,
  hovered: null,
  tab: "arrows",
  sought: null,
  typing: null,
  enlarged: null,
  dialogs: [],
  toasts: [],
}));

type Preferences = { theme: "system" | "light" | "dark"; notify: boolean; catalogue: boolean; folded: string[] };

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: "system", notify: false, catalogue: innerWidth > 900, folded: [] }), {
    name: "preferences",
  }),
);

export const select = (selected: string | null) => useUi.setState({ selected });
export const seek = (id: string) => useUi.setState({ sought: { id } });
export const openDialog = (dialog: ReactNode) => useUi.setState(({ dialogs }) => ({ dialogs: [...dialogs, dialog] }));
export const replaceDialog = (dialog: ReactNode) =>
  useUi.setState(({ dialogs }) => ({ dialogs: dialogs.with(-1, dialog) }));
export const closeDialog = () => useUi.setState(({ dialogs }) => ({ dialogs: dialogs.slice(0, -1) }));

let toasts = 0;

export function toast(text: string, bad = false) {
  const id = ++toasts;
  useUi.setState((ui) => ({ toasts: [...ui.toasts.filter((old) => old.text !== text).slice(-2), { id, text, bad }] }));
  setTimeout(() => dismiss(id), bad ? 12_000 : 4000);
}

export const dismiss = (id: number) => useUi.setState((ui) => ({ toasts: ui.toasts.filter((one) => one.id !== id) }));

/** For work that has no form to show its failure in. */
export const attempt = (work: Promise<unknown>) => void work.catch((error) => toast(error.message, true));
