/** The pages that the top bar leads to. A new page is one more entry. */

import { FileDiff, Inbox as InboxIcon, type LucideIcon, Workflow } from "lucide-react";
import type { ComponentType } from "react";
import { Workspace } from "./board/Workspace";
import { Changes } from "./changes/Changes";
import { useBoard } from "./host/store";
import { Inbox } from "./inbox/Inbox";

export type Page = {
  title: string;
  icon: LucideIcon;
  /** The key that leads to it. */
  shortcut: string;
  Content: ComponentType;
  /** A hook that gives how many things on it wait for the person. */
  useCount: () => number;
};

export const PAGES: Record<string, Page> = {
  board: { title: "Board", icon: Workflow, shortcut: "b", Content: Workspace, useCount: () => 0 },
  inbox: {
    title: "Inbox",
    icon: InboxIcon,
    shortcut: "i",
    Content: Inbox,
    useCount: () => useBoard((board) => Object.keys(board.inbox).length),
  },
  changes: { title: "Changes", icon: FileDiff, shortcut: "c", Content: Changes, useCount: () => 0 },
};
