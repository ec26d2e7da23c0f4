// What the host has last said, and what it can have the mod do.

import { ticks } from "./views.js";

const NOTHING = { arrows: true, waits: [], judged: [], results: [], band: [], panes: {}, commands: {}, system: {} };

/** @type {{ state: any, version: number }} */
export const told = { state: NOTHING, version: 0 };
/** The slash commands that are ours. */
export const commands = new Set();
/** @type {Map<string, any>} The tool calls under way, by id. */
export const calls = new Map();
/** @type {Map<string, any>} The dialogs that are open, by name. */
export const dialogs = new Map();
/** @type {{ id: string, begin?: (prompt: string) => void }} The main agent's latest turn, and the way to a new one. */
export const turn = { id: "" };
let isTicking = false;

/** With no state the host is away: views go, but the system prompt stays, as changing it would cost the cache. */
export function show($, state, version) {
  const before = told.state;
  told.state = state ?? { ...NOTHING, agent: before.agent, arrows: before.arrows, system: before.system };
  told.version = version;
  const differs = (key) => JSON.stringify(before[key]) !== JSON.stringify(told.state[key]);
  if (differs("band") || differs("panes")) $.ui.invalidate("ui.render");
  if ((before.notice ?? "") !== (told.state.notice ?? "")) $.ui.status(told.state.notice || undefined);
  if (differs("system")) $.ui.invalidate("prompt.section");
  for (const [name, description] of Object.entries(told.state.commands)) void offer($, name, description);
  for (const id of Object.keys(before.panes)) if (!told.state.panes[id]) void $.ui.close({ id }).catch(() => {});
  void tick($);
}

export async function offer($, name, description) {
  if (commands.has(name)) return;
  try {
    await $.command.register({ name, description, immediate: true });
    commands.add(name);
  } catch {} // the name is taken
}

export async function perform($, action, args) {
  try {
    return { value: await operate($, action, args) };
  } catch (error) {
    return { error: String(error) };
  }
}

async function operate($, action, args) {
  switch (action) {
    case "toast":
      return $.ui.toast(args, { timeoutMs: Math.max(4000, Math.min(args.length, 150) * 80) }); // time to read it
    case "fill":
      return Boolean((await $.prompt.fill({ text: args })).isFilled);
    case "draft":
      return (await $.prompt.read()).text;
    case "ask":
      return $.model.fork(args);
    case "info":
      return $.session.info();
    case "usage":
      return $.session.usage();
    case "messages":
      return $.session.messages(args);
    case "answer":
      return answer(args);
    case "say":
      return turn.begin?.(args.text);
    case "interrupt":
      return $.turn.abort({ turnId: turn.id });
  }
  throw new Error(`unknown action ${action}`);
}

/** False if the terminal was first. dialogs.js says how this works. */
function answer({ dialog, decision }) {
  const { call, event } = dialogs.get(dialog) ?? {};
  if (!call) return false;
  dialogs.delete(dialog);
  call.isWithdrawn = call.wasWithdrawn = true;
  call.isCheckedAgain = false;
  if (decision.behavior === "allow") {
    if (decision.updatedInput) decision.updatedInput = { ...event.tool_input, ...decision.updatedInput };
    call.yes = { input: JSON.stringify(event.tool_input), decision };
    call.isToRepeat = true;
  }
  call.withdraw({ deny: decision.message ?? "The call was interrupted." });
  return true;
}

async function tick($) {
  if (isTicking) return;
  isTicking = true;
  try {
    while ([told.state.band, ...Object.values(told.state.panes)].some(ticks)) {
      await $.clock.sleep(1000);
      $.ui.invalidate("ui.render");
    }
  } catch {} // the mod was unloaded
  isTicking = false;
}
