/** The pages that the top bar leads to. A new page is one more entry. */

import { type LucideIcon, ShieldCheck, Workflow } from "lucide-react";
import type { ComponentType } from "react";
import { Workspace } from "./board/Workspace";
import { Review } from "./review/Review";
import { useWaiting } from "./review/waiting";

export type Page = {
  title: string;
  icon: LucideIcon;
  Content: ComponentType;
  /** A hook that gives how many things on it wait for the person. */
  useCount: () => number;
};

export const PAGES: Record<string, Page> = {
  board: { title: "Board", icon: Workflow, Content: Workspace, useCount: () => 0 },
  review: {
    title: "Review",
    icon: ShieldCheck,
    Content: Review,
    useCount: () => useWaiting(({ projects, held }) => projects.length + held.length),
  },
};
