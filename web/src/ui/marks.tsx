/** The signs for cards, statuses and states. Each has a shape or a word of its own, so colour is never the only sign. */

import {
  Ban,
  BellRing,
  Bone,
  BookOpen,
  CircleCheck,
  CircleDashed,
  CircleX,
  Contrast,
  Eye,
  History,
  type LucideIcon,
  PiggyBank,
  Plug,
  Puzzle,
  Radar,
  RotateCw,
  ShieldOff,
  Unplug,
} from "lucide-react";
import type { Kind, State, Status } from "../host/board";
import { useBoard } from "../host/store";
import { sentenceCase } from "./format";

export const KINDS: Record<Kind, { icon: LucideIcon; one: string; shelf: string }> = {
  plugin: { icon: Puzzle, one: "Plugin", shelf: "Plugins" },
  mcp: { icon: Plug, one: "MCP server", shelf: "MCP servers" },
  skill: { icon: BookOpen, one: "Skill", shelf: "Skills" },
};

const BUILT_IN = new Map<string, LucideIcon>([
  ["caveman", Bone],
  ["checkpoints", History],
  ["dangerous", ShieldOff],
  ["observer", Eye],
  ["radar", Radar],
  ["reminders", BellRing],
  ["tokensaver", PiggyBank],
]);

export function CardMark({ name }: { name: string }) {
  const kind = useBoard((board) => board.cards[name]?.kind ?? "plugin");
  const approves = useBoard((board) => board.cards[name]?.approves);
  const Icon = BUILT_IN.get(name) ?? KINDS[kind].icon;
  return (
    <span className="mark" data-kind={approves ? "danger" : kind}>
      <Icon />
    </span>
  );
}

export function StatusPill({ status }: { status: Status }) {
  return (
    <span className="status" data-status={status}>
      {status === "waiting" ? "Needs you" : sentenceCase(status)}
    </span>
  );
}

/** A default arrow has no state: it does nothing until an agent starts. */
export const STATE_ICONS: Record<State | "default", LucideIcon> = {
  live: CircleCheck,
  partly: Contrast,
  "needs restart": RotateCw,
  unsupported: Ban,
  "not connected": Unplug,
  failing: CircleX,
  default: CircleDashed,
};

export function StatePill({ state = "default", danger }: { state?: State | "default"; danger?: boolean }) {
  const Icon = STATE_ICONS[state];
  return (
    <span className="state" data-state={state} data-danger={danger}>
      <Icon />
      {sentenceCase(state)}
    </span>
  );
}
