// Permission dialogs. Claude shows a subagent's only once every hook has returned, so no hook can wait for the inbox.
// An answer from there withdraws the call, which closes its dialog. After a yes the call is made again, and that time
// the hook has the answer. All this needs no request while the dialog is open, and outlives the host.

import { ask, emit, me } from "./host.js";
import { calls, dialogs } from "./state.js";

const LONGEST_INPUT = 400_000; // characters: a greeting, which lists open dialogs, may shorten a longer one
let count = 0;

/** A hook beneath `callTool`. Claude aborts all that runs beneath a hook which returns. */
export function attempt(e, next) {
  const call = calls.get(e.tool_use_id);
  if (!call) return next(e);
  return new Promise((resolve, reject) => {
    call.withdraw = resolve;
    next(e).then(resolve, reject);
  });
}

export async function askPermission($, e, next) {
  const theirs = await next(e);
  const input = JSON.stringify(e.tool_input);
  const open = [...calls.values()].filter((call) => call.tool === e.tool_name && call.agentId === e.agent_id);
  // Until its repeat has come this far, only a late yes in the terminal can bring a withdrawn call to `runTool`.
  for (const call of open) if (call.isCheckedAgain) call.isWithdrawn = false;
  if (theirs?.decision) return theirs;
  const answered = open.find((call) => call.yes?.input === input);
  if (answered) {
    const { decision } = answered.yes;
    answered.yes = undefined;
    return { ...theirs, decision };
  }

  // The event has no call id, and its input may have been normalised.
  const asking = open.filter((call) => !call.dialog && !call.run);
  const same = asking.filter((call) => JSON.stringify(call.input) === input);
  const checks = (same.length ? same : asking).map(({ id, checked }) => ({ id, checked }));
  const event = { ...e, agentId: e.agent_id, checks };
  const call = same[0] ?? (asking.length === 1 && asking[0]);
  if (call?.withdraw && me.interactive && input.length < LONGEST_INPUT) {
    call.dialog = `${me.from}-${++count}`;
    dialogs.set(call.dialog, { call, event: Object.assign(event, { dialog: call.dialog, since: Date.now() / 1000 }) });
  }

  const { block, approve } = await ask($, "permission_asked", event, next.signal);
  if (call && (block || approve)) closeDialog($, call);
  if (block) return { ...theirs, decision: { behavior: "deny", message: block } };
  return approve ? { ...theirs, decision: { behavior: "allow" } } : theirs;
}

/** The call has been allowed. Nothing else tells of a yes in the terminal, so the first answer is settled here. */
export function runTool($, e, next) {
  const call = calls.get(e.tool_use_id);
  if (!call) return next(e);
  if (call.isWithdrawn || (call.wasWithdrawn && next.signal.aborted)) return { deny: "The inbox answered first." };
  if (call.wasWithdrawn && call.run) return call.run; // both sides said yes, and both attempts share the one run
  closeDialog($, call);
  call.run = next(e);
  return call.run;
}

export function closeDialog($, call) {
  if (dialogs.delete(call.dialog)) emit($, "dialog_closed", { dialog: call.dialog, agentId: call.agentId });
  call.dialog = undefined;
}
