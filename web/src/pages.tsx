/** The pages that the top bar leads to. A new page is one more entry. */

import { type LucideIcon, Workflow } from "lucide-react";
import type { ComponentType } from "react";
import { Workspace } from "./board/Workspace";
import type { Board } from "./host/board";

type Page = {
  title: string;
  icon: LucideIcon;
  Content: ComponentType;
  /** How many things on it wait for the person. */
  waiting?: (board: Board) => number;
};

export const PAGES: Record<string, Page> = {
  board: { title: "Board", icon: Workflow, Content: Workspace },
};
