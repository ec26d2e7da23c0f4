// Tool calls, and the permissions that go with them.

import { closeDialog } from "./dialogs.js";
import { ask, flush, noteMove, request, waitsOn } from "./host.js";
import { calls, told } from "./state.js";

/** @type {Map<string, string>} What the model is to read in place of a result, until that is stored. */
const replacements = new Map();

export async function callTool($, e, next) {
  const { tool, tool_use_id: id, agentId, ...input } = e;
  /** @type {any} */
  const call = { id, tool, agentId, input, allowUnless: null, asked: "", checked: null };
  calls.set(id, call);
  try {
    const words = typeof input.command === "string" ? input.command.split(/[^\w.+-]+/) : [];
    if (tool.startsWith("mcp__plugloom__")) words.push("mcp__plugloom"); // what a server's card has in `programs`
    const concerns = (programs) => !programs || words.some((word) => programs.includes(word));
    const judged = waitsOn("tool_called") && concerns(told.state.judged) ? await judge($, tool, input) : {};
    const event = { id, tool, agentId, input, ...judged };
    const needsSnapshot = told.state.aroundWrites && mayWrite(tool, input);
    const concernsArrows = concerns(told.state.programs);
    const answer = await ask($, "tool_called", event, next.signal, { concernsArrows, needsSnapshot });
    const { block, changes, approve } = answer;
    if (block) return { deny: block };
    Object.assign(call, { asked: answer.ask, input: { ...input, ...changes } });
    if (approve) call.allowUnless = told.state.explicit;
    let done;
    do {
      call.isToRepeat = false;
      done = await next(changes ? { ...e, ...changes } : e);
      closeDialog($, call);
    } while (call.isToRepeat && !next.signal.aborted);
    if (tool.endsWith("Worktree") && !agentId) await noteMove($);
    const result = { result: done.result, text: done.text, isError: done.isError, deny: done.deny };
    const finished = { id, tool, agentId, input, ...result };
    const waiting = {
      concernsArrows: mayBeAnswered(finished),
      needsSnapshot: needsSnapshot && waitsOn("files_changed"),
    };
    const { text, replacement } = await ask($, "tool_finished", finished, next.signal, waiting);
    if (needsSnapshot) flush($); // a late snapshot would credit the call with the person's edits
    if (replacement !== undefined) replacements.set(id, replacement);
    return text ? { ...done, context: [...(done.context ?? []), text] } : done;
  } finally {
    closeDialog($, call);
    calls.delete(id);
  }
}

/** A result is replaced as it is stored. `tool.call` could change only the tool's own record, and no error. */
export function storeResult(e, next) {
  if (!replacements.size) return next(e);
  return next({ ...e, message: { ...e.message, content: e.message.content.map(replaced) } });
}

/** Claude reads files by itself too: one that changed after the model read it, or again after a compaction. */
export async function attachFile($, e, next) {
  const own = await next(e);
  if (!own?.text || !waitsOn("tool_finished")) return own;
  const answer = await request($, "file_attached", { agentId: e.agentId, text: own.text }, next.signal);
  return answer?.replacement === undefined ? own : { text: answer.replacement };
}

function replaced(block) {
  const text = replacements.get(block.tool_use_id);
  if (!replacements.delete(block.tool_use_id)) return block;
  const media = Array.isArray(block.content) ? block.content.filter((part) => part.type !== "text") : [];
  return { ...block, content: media.length ? [{ type: "text", text }, ...media] : text };
}

/** Each card says how long a result must be to concern it, and which words it looks for in a call that only reads. */
function mayBeAnswered({ tool, input, result, text = "" }) {
  const concerned = told.state.results.filter(({ shortest }) => text.length >= shortest);
  if (!concerned.length) return false;
  if (mayWrite(tool, input) || concerned.some(({ words }) => !words)) return true;
  const whole = `${tool} ${JSON.stringify([input, result])} ${text}`.toLowerCase();
  return concerned.some(({ words }) => words.some((word) => whole.includes(word)));
}

/** The host says which calls plainly write nothing. */
function mayWrite(tool, { command }) {
  const { reading } = told.state;
  if (tool !== "Bash") return !reading.tools.includes(tool);
  return String(command).length > reading.longest || !new RegExp(reading.command).test(command);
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

/** Deliver the host's allow as Claude takes a hook's. An ask that it leaves goes to the host with its dialog. */
export async function checkTool(e, next) {
  const own = await next(e);
  const call = calls.get(e.tool_use_id);
  if (!call) return own;
  call.isCheckedAgain = call.isWithdrawn;
  if (own.decision === "allow" && !call.asked) call.isWithdrawn = false; // its repeat needs no dialog
  if (call.asked && own.decision !== "deny") return { decision: "ask", reason: call.asked };
  call.checked = own;
  const isLifted = own.decision === "ask" && call.allowUnless?.every((cause) => !own[cause]);
  return isLifted ? { decision: "allow" } : own;
}
