// Tool calls, and the permissions that go with them.

import { ask, waitsOn } from "./host.js";
import { told } from "./state.js";

/** @type {Map<string, any>} The calls under way, by id. */
const calls = new Map();

export async function callTool($, e, next) {
  const { tool, tool_use_id: id, agentId, ...input } = e;
  const call = { id, tool, agentId, input, verdict: null, checked: null };
  calls.set(id, call);
  try {
    const words = tool === "Bash" ? String(input.command).split(/[^\w.+-]+/) : [];
    const concerns = (programs) => !programs || words.some((word) => programs.includes(word));
    const judged = waitsOn("tool.call") && concerns(told.state.judged) ? await judge($, tool, input) : {};
    const event = { id, tool, agentId, input, ...judged };
    const { deny, changes } = await ask($, "tool.call", event, concerns(told.state.programs));
    if (deny) return { deny };
    if (changes) Object.assign(call, { verdict: judged.verdict, input: { ...input, ...changes } });
    const done = await next(changes ? { ...e, ...changes } : e);
    const result = { result: done.result, text: done.text, isError: done.isError, deny: done.deny };
    const { context } = await ask($, "tool.result", { id, tool, agentId, input, ...result });
    return context ? { ...done, context: [...(done.context ?? []), context] } : done;
  } finally {
    calls.delete(id);
  }
}

/** @returns {Promise<any>} What Claude would do with the call. Asking takes time, so only a rewriter gets it. */
async function judge($, tool, input) {
  const [verdict, cwd, mode] = await Promise.all([
    $.tool.check({ tool, input }),
    $.session.cwd(),
    $.state.get({ plugin: "engine", key: "mode" }),
  ]);
  return { verdict, cwd, mode: mode.value };
}

/** A rewritten call gets the verdict of its original, unless one of the person's rules or hooks speaks against it. */
export async function checkTool(e, next) {
  const own = await next(e);
  const call = calls.get(e.tool_use_id);
  if (!call) return own;
  call.checked = own;
  const isAgainst = own.decision === "deny" || (own.decision === "ask" && (own.rule || own.hook || own.plugin));
  return call.verdict && !isAgainst && own.decision !== call.verdict.decision ? call.verdict : own;
}

export async function askPermission($, e, next) {
  const theirs = await next(e);
  if (theirs?.decision) return theirs;
  // The event has no call id, and its input may have been normalised.
  const open = [...calls.values()].filter((call) => call.tool === e.tool_name && call.agentId === e.agent_id);
  const same = open.filter((call) => JSON.stringify(call.input) === JSON.stringify(e.tool_input));
  const checks = (same.length ? same : open).map(({ id, checked }) => ({ id, checked }));
  const { decision } = await ask($, "permission", { ...e, checks });
  return decision ? { ...theirs, decision } : theirs;
}
