// plugloom's bridge inside Claude Code. It carries events and draws views; what they mean is decided in link.py.
// Claude Code checks a mod statically: `$` can only be handed to a function of this file, and event names are literals.

import { launch } from "./launch.js";
import { draw, ticks } from "./views.js";
import * as wire from "./wire.js";

const PATIENCE = launch.patience * 1000;
const BATCH_MS = 120;
const NOTHING = { waits: [], band: [], panes: {}, commands: {}, system: {} };

const me = { from: Math.random().toString(36).slice(2), session: "", interactive: false };
let token = launch.token;
/** @type {any} What the host last said: which events to wait on, and what to draw. */
let state = NOTHING;
let seen = 0;
/** @type {"new" | "up" | "down" | "hung"} */
let host = "new";
let isTold = false;
let isPolling = false;
let isBatching = false;
let isTicking = false;
/** @type {Promise<any>} */
let sending = Promise.resolve();
/** @type {Map<string, any>} Tool calls under way, by id. */
const calls = new Map();
const commands = new Set();
const sections = { first: "", last: "" };
let room = "";
let isTyping = false;

async function post($, route, body, timeoutMs) {
  const reply = await $.http.fetch(`http://localhost/agent/${route}`, {
    method: "POST",
    socketPath: launch.socket,
    headers: { authorization: `Bearer ${token}` },
    body,
    timeoutMs,
  });
  if (!reply.ok && reply.status !== 400) throw new Error(`the host answered ${reply.status}`);
  return JSON.parse(reply.text);
}

/** Send what is queued, one request at a time. Resolves to the answer to `asked`, or to nothing. Never rejects. */
function send($, asked) {
  sending = sending.then(async () => {
    while (!wire.isEmpty() && host !== "hung") {
      const batch = wire.take(asked);
      const wait = batch.at(-1) === asked;
      const head = JSON.stringify({ ...me, seen, wait }).slice(0, -1);
      const began = Date.now();
      try {
        const reply = await post($, "events", `${head},"events":[${batch.map((event) => event.json)}]}`, PATIENCE);
        await update($, reply);
        if (reply.again) wire.again(batch);
        else if (wait) return reply.answer;
        else if (!asked) return;
      } catch {
        wire.putBack(batch);
        return lose($, Date.now() - began > PATIENCE / 2 ? "hung" : "down", Boolean(asked));
      }
    }
  });
  return sending;
}

/** Report an event and do not wait. */
function emit($, name, fields, { soon = false } = {}) {
  wire.queue(name, fields);
  if (host === "hung") return wire.putBack([]);
  if (!soon) return void send($);
  if (isBatching) return;
  isBatching = true;
  $.clock.after(BATCH_MS, () => {
    isBatching = false;
    void send($);
  });
}

/** Without a poll no news comes, so the host has to be asked. One that hangs is not waited for twice. */
const waitsOn = (name) => host !== "hung" && (host !== "up" || !isPolling || state.waits.includes(name));

/** Report an event, and wait only if some arrow can answer it. */
async function ask($, name, fields) {
  if (waitsOn(name)) return (await send($, wire.queue(name, fields))) ?? {};
  emit($, name, fields, { soon: name.startsWith("tool.") });
  return {};
}

async function update($, reply) {
  const wasAway = host !== "up";
  host = "up";
  if (reply.token) token = reply.token;
  if (reply.state) show($, reply.state, reply.version);
  if (wasAway) {
    if (isTold) $.ui.toast("Plugins are back.");
    isTold = false;
    room = "";
  }
  if (reply.greet) void greet($);
  if (me.interactive || state.busy) void poll($);
  // A pane is placed only from inside the press or the command that asks for it.
  for (const op of reply.ops ?? []) await (op.op === "open" ? perform($, op) : void perform($, op));
}

function show($, next, version) {
  const before = state;
  [state, seen] = [next, version];
  const differs = (key) => JSON.stringify(before[key]) !== JSON.stringify(state[key]);
  if (differs("band") || differs("panes")) $.ui.invalidate("ui.render");
  if (differs("system")) $.ui.invalidate("prompt.section");
  for (const [name, description] of Object.entries(state.commands)) void offer($, name, description);
  for (const id of Object.keys(before.panes)) if (!state.panes[id]) void $.ui.close({ id }).catch(() => {});
  void tick($);
}

async function offer($, name, description) {
  if (commands.has(name)) return;
  try {
    await $.command.register({ name, description, immediate: true });
    commands.add(name);
  } catch {} // the name is taken
}

async function tick($) {
  if (isTicking) return;
  isTicking = true;
  try {
    while ([state.band, ...Object.values(state.panes)].some(ticks)) {
      await $.clock.sleep(1000);
      $.ui.invalidate("ui.render");
    }
  } catch {} // the mod was unloaded
  isTicking = false;
}

async function greet($) {
  try {
    me.session = await $.session.id();
    const [info, turns, cwd] = [await $.session.info(), await $.session.turns(), await $.session.cwd()];
    wire.queue("hello", { info, turns, cwd });
    await send($);
  } catch {}
}

/** A pending request keeps `claude -p` from exiting, so there it is short, and open only during a turn. */
async function poll($) {
  if (isPolling) return;
  isPolling = true;
  const hold = me.interactive ? 240 : 2;
  try {
    while (host === "up" && (me.interactive || state.busy)) {
      await update($, await post($, "poll", JSON.stringify({ ...me, seen, hold }), hold * 1000 + PATIENCE));
    }
  } catch {
    if (host === "up") lose($, "down", false);
  }
  isPolling = false;
}

function lose($, how, isMissed) {
  const wasUp = host === "up" || host === "new";
  host = how;
  if (wasUp) show($, { ...NOTHING, system: state.system, arrows: state.arrows ?? true }, 0);
  if (isMissed) tell($);
  void seek($);
}

function tell($) {
  if (isTold || !state.arrows) return;
  isTold = true;
  $.ui.toast("The host is not answering, so plugins are off. They come back with it.");
}

let isSeeking = false;

async function seek($) {
  if (isSeeking || !(me.interactive || host === "hung")) return;
  isSeeking = true;
  try {
    for (let tries = 1; host !== "up" && (me.interactive || calls.size || host === "hung"); tries++) {
      await $.clock.sleep(500);
      try {
        await update($, await post($, "events", JSON.stringify({ ...me, seen, events: [] }), 1000));
        void send($);
      } catch {
        if (tries > 8) tell($);
        if (isOver) break;
      }
    }
  } catch {} // the mod was unloaded
  isSeeking = false;
}

let isOver = false;

async function perform($, { op, args, id }) {
  let result;
  try {
    result = { value: await operate($, op, args) };
  } catch (error) {
    result = { error: String(error) };
  }
  if (id) emit($, "result", { id, ...result });
}

function operate($, op, args) {
  switch (op) {
    case "toast":
      return $.ui.toast(args);
    case "open":
      return $.ui.open(args);
    case "fill":
      return $.prompt.fill(args);
    case "draft":
      return $.prompt.read();
    case "fork":
      return $.model.fork(args);
    case "info":
      return $.session.info();
    case "messages":
      return $.session.messages(args);
  }
  throw new Error(`unknown operation ${op}`);
}

async function callTool($, e, next) {
  const { tool, tool_use_id: id, agentId, ...input } = e;
  const call = { id, tool, agentId, input, verdict: null, checked: null };
  calls.set(id, call);
  try {
    const isJudged = waitsOn("tool.call") && (state.judged ?? []).some((name) => name === tool || name === "*");
    const verdict = isJudged ? await $.tool.check({ tool, input }) : undefined;
    const cwd = isJudged && agentId ? await $.session.cwd() : undefined;
    const before = await ask($, "tool.call", { id, tool, agentId, input, verdict, cwd });
    if (before.deny) return { deny: before.deny };
    if (before.changes) Object.assign(call, { verdict, input: { ...input, ...before.changes } });
    const outcome = await next(before.changes ? { ...e, ...before.changes } : e);
    const { result, text, isError, deny } = outcome;
    const after = await ask($, "tool.result", { id, tool, agentId, input, result, text, isError, deny });
    return after.context && !deny ? { ...outcome, context: [...(outcome.context ?? []), after.context] } : outcome;
  } finally {
    calls.delete(id);
  }
}

/** A rewritten call gets the verdict of its original, unless one of the person's rules or hooks speaks against it. */
async function checkTool(e, next) {
  const own = await next(e);
  const call = calls.get(e.tool_use_id);
  if (!call) return own;
  call.checked = own;
  const isAgainst = own.decision === "deny" || (own.decision === "ask" && (own.rule || own.hook || own.plugin));
  return call.verdict && !isAgainst && own.decision !== call.verdict.decision ? call.verdict : own;
}

async function askPermission($, e, next) {
  const theirs = await next(e);
  if (theirs?.decision) return theirs;
  // The event has no call id, and the input may have been normalised.
  const open = [...calls.values()].filter((call) => call.tool === e.tool_name && call.agentId === e.agent_id);
  const same = open.filter((call) => JSON.stringify(call.input) === JSON.stringify(e.tool_input));
  const checks = (same.length ? same : open).map(({ id, checked }) => ({ id, checked }));
  const { decision } = await ask($, "permission", { ...e, checks });
  return decision ? { ...theirs, decision } : theirs;
}

async function runCommand($, e, next) {
  if (!commands.has(e.command)) return next(e);
  if (e.command === "loom") {
    const ran = await $.process.run([...launch.loom, state.agent ?? launch.agent, e.args], { env: launch.env });
    return { text: (ran.stdout + ran.stderr).trim(), isTextDisplayOnly: true };
  }
  const answer = host === "hung" ? null : await send($, wire.queue("prompt.command", e));
  return { text: answer?.text ?? "plugloom's host is not answering.", isTextDisplayOnly: true };
}

const press = ($) => (button) => send($, wire.queue("prompt.press", { button }));

function noteTyping($, text) {
  if (isTyping !== Boolean(text)) emit($, "typing", { typing: !isTyping });
  isTyping = Boolean(text);
}

export function register(on) {
  on("session.start", async ($, e, next) => {
    me.interactive = e.isInteractive;
    await Promise.all([offer($, "loom", "List and switch this agent's plugins"), greet($)]);
    return next(e);
  });
  on("classic.SessionStart", async ($, e, next) => {
    if (e.source !== "compact" && me.session) emit($, "session.begin", { ...e, earlier: me.session });
    if (me.session) me.session = e.session_id;
    return next(e);
  });
  on("session.end", async ($, e, next) => {
    isOver = e.reason !== "clear" && e.reason !== "resume";
    await send($);
    return next(e);
  });
  on("session.state", ($, e, next) => {
    emit($, "session.state", e);
    return next(e);
  });
  on("session.compact", async ($, e, next) => {
    const result = await next(e);
    if (result?.messages) emit($, "compact", { agentId: e.agentId, trigger: e.trigger });
    return result;
  });

  on("prompt.submit", async ($, e, next) => {
    const { context, drop } = await ask($, "prompt.submit", e);
    return drop ? { drop } : next(context ? { ...e, context: [...(e.context ?? []), context] } : e);
  });
  on("turn.start", ($, e, next) => {
    emit($, "turn.start", { agentId: e.agentId });
    return next(e);
  });
  on("turn.step", async function* ($, e, next) {
    wire.queue("step.start", { agentId: e.agentId, model: e.model });
    const result = yield* next(e);
    emit($, "step.end", { agentId: e.agentId, usage: result?.usage }, { soon: true });
    return result;
  });
  on("classic.Stop", async ($, e, next) => {
    const theirs = await next(e);
    if (theirs?.block || !waitsOn("stop")) return theirs;
    const { block } = await ask($, "stop", { answer: e.last_assistant_message });
    return block ? { ...theirs, block } : theirs;
  });
  on("classic.StopFailure", ($, e, next) => {
    emit($, "failure", { agentId: e.agent_id, text: e.last_assistant_message ?? e.error });
    return next(e);
  });
  on("turn.complete", async ($, e, next) => {
    const listed = e.agentId && (await $.agent.list()).find((agent) => agent.id === e.agentId);
    emit($, "turn.complete", { ...e, listed });
    return next(e);
  });
  on("agent.spawn", async ($, e, next) => {
    const result = await next(e);
    emit($, "agent.spawn", { agentId: result?.agentId, description: e.description, kind: e.subagentType });
    return result;
  });

  on("tool.call", ($, e, next) => callTool($, e, next));
  on("tool.check", (_, e, next) => checkTool(e, next));
  on("classic.PermissionRequest", ($, e, next) => askPermission($, e, next));

  on("prompt.compose", async (_, e, next) => {
    const result = await next(e);
    Object.assign(sections, { first: result.sections[0]?.id, last: result.sections.at(-1)?.id });
    return result;
  });
  on("prompt.section", async (_, e, next) => {
    const own = await next(e);
    const { start, end } = state.system;
    if (start === undefined) return own;
    const parts = [e.name === sections.first && start, own.text, e.name === sections.last && end];
    return { ...own, text: parts.filter(Boolean).join("\n\n") || null, breakPromptCache: true };
  });

  on("command.run", ($, e, next) => runCommand($, e, next));
  on("prompt.edit", async ($, e, next) => {
    const result = await next(e);
    noteTyping($, result?.text ?? e.text);
    return result;
  });
  on("prompt.change", ($, e, next) => {
    noteTyping($, e.text);
    return next(e);
  });
  on("ui.close", ($, e, next) => {
    emit($, "pane.close", e);
    return next(e);
  });
  on("ui.render", { component: "AbovePrompt" }, async ($, e, next) => {
    const others = await next(e);
    const size = { rows: e.props.hasSurvey ? 0 : e.props.maxRows, columns: e.props.bodyColumns };
    if (room !== JSON.stringify(size)) emit($, "room", size, { soon: true });
    room = JSON.stringify(size);
    if (!state.band.length || e.props.hasSurvey) return others;
    const elements = $.ui.resolve(e);
    return h(elements.Box, { flexDirection: "column" }, others, draw(elements, state.band, press($)));
  });
  on("ui.render", { component: "Pane" }, ($, e, next) => {
    const lines = state.panes[e.requestId];
    return lines ? draw($.ui.resolve(e), lines, press($)) : next(e);
  });
}
