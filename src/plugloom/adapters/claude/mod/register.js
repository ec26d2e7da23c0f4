// plugloom's bridge inside Claude Code. It carries events and draws views; what they mean is decided in Python.
// Claude checks a mod before it runs: `$` is only ever handed to a function, and event names are literals.

import { askPermission, attempt, runTool } from "./dialogs.js";
import { ask, emit, greet, insist, leave, me, noteMove, request } from "./host.js";
import { launch } from "./launch.js";
import { commands, offer, told, turn } from "./state.js";
import { attachFile, callTool, checkTool, storeResult } from "./tools.js";
import { draw } from "./views.js";

const OURS = { kind: "plugin", name: "plugloom" };

export function register(on) {
  session(on);
  turns(on);
  subagents(on);
  on("tool.call", ($, e, next) => callTool($, e, next));
  if (!launch.headless) dialogs(on);
  on("tool.check", (_, e, next) => checkTool(e, next));
  on("session.append", { door: "tool-result" }, (_, e, next) => storeResult(e, next));
  on("prompt.attachment", { type: ["file", "edited_text_file"] }, ($, e, next) => attachFile($, e, next));
  on("classic.PermissionRequest", ($, e, next) => askPermission($, e, next));
  systemPrompt(on);
  screen(on);
}

/** Each hook adds to every call, and these two serve only to answer a dialog from the inbox. */
function dialogs(on) {
  on("tool.call", { tool: /./ }, (_, e, next) => attempt(e, next));
  on("tool.run", ($, e, next) => runTool($, e, next));
}

function session(on) {
  on("session.start", async ($, e, next) => {
    me.interactive = e.isInteractive;
    turn.begin = (text) => void submit($, text).catch((error) => $.ui.toast(String(error)));
    me.background = (await $.env.get("CLAUDE_CODE_SESSION_KIND")) === "bg";
    await Promise.all([offer($, "loom", "List and switch this agent's plugins"), greet($)]);
    return next(e);
  });
  on("classic.SessionStart", async ($, e, next) => {
    if (me.session && me.session !== e.session_id) {
      const earlier = me.session;
      me.session = e.session_id;
      await insist($, "started", { ...e, earlier });
    }
    return next(e);
  });
  on("session.end", async ($, e, next) => {
    if (e.reason !== "clear" && e.reason !== "resume") await leave($);
    return next(e);
  });
  on("session.state", ($, e, next) => {
    emit($, "status", e);
    return next(e);
  });
  on("session.measure", ($, e, next) => {
    emit($, "measured", e);
    return next(e);
  });
  on("session.compact", async ($, e, next) => {
    const result = await next(e);
    if (!result?.messages) return result;
    const { text } = await ask($, "compacted", { agentId: e.agentId }, next.signal);
    return text ? { ...result, messages: [...result.messages, { role: "user", text, toolUses: [] }] } : result;
  });
}

function turns(on) {
  on("prompt.submit", async ($, e, next) => {
    if (e.origin?.kind === OURS.kind && e.origin.name === OURS.name) return next(e); // `submit` has asked
    await noteMove($);
    const { text, block } = await ask($, "prompted", { text: e.text, origin: e.origin, isMeta: e.isMeta }, next.signal);
    if (block) return { drop: block };
    return next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
  });
  on("turn.start", ($, e, next) => {
    if (!e.agentId) turn.id = e.turnId;
    emit($, "turn_began", { agentId: e.agentId });
    return next(e);
  });
  on("turn.step", async function* ($, e, next) {
    emit($, "step_began", { agentId: e.agentId, model: e.model });
    const result = yield* next(e);
    emit($, "step_ended", { agentId: e.agentId, model: e.model, usage: result?.usage });
    return result;
  });
  on("classic.Stop", async ($, e, next) => {
    const theirs = await next(e);
    if (theirs?.block) return theirs;
    const { block } = await ask($, "turn_ended", { answer: e.last_assistant_message }, next.signal);
    return block ? { ...theirs, block } : theirs;
  });
  on("classic.StopFailure", ($, e, next) => {
    emit($, "failed", { agentId: e.agent_id, text: e.last_assistant_message ?? e.error });
    return next(e);
  });
  on("turn.complete", async ($, e, next) => {
    const listed = e.agentId && (await $.agent.list()).find((agent) => agent.id === e.agentId);
    emit($, "turn_over", { ...e, listed });
    return next(e);
  });
}

/** Claude may skip a mod's hook for that mod's own prompt, so the cards are asked before it is sent. */
async function submit($, prompt) {
  const { text, block } = await ask($, "prompted", { text: prompt, origin: OURS });
  if (block) return $.ui.toast(`A prompt was held back: ${block}`);
  if (text) await $.session.append({ message: { type: "user", content: [{ type: "text", text }] } });
  await $.prompt.submit({ text: prompt, asUser: true });
}

/** Only the spawn is sure to have the description, and its result may come before the subagent's start or after. */
function subagents(on) {
  on("agent.spawn", async ($, e, next) => {
    const result = await next(e);
    emit($, "subagent_described", { agentId: result?.agentId, description: e.description });
    return result;
  });
  on("classic.SubagentStart", async ($, e, next) => {
    const listed = (await $.agent.list()).find((agent) => agent.id === e.agent_id);
    const event = { agentId: e.agent_id, kind: e.agent_type, description: listed?.description };
    const { text } = await ask($, "subagent_started", event, next.signal);
    const theirs = await next(e);
    return text ? { ...theirs, additionalContext: [...(theirs?.additionalContext ?? []), text] } : theirs;
  });
}

/**
 * Claude composes the system prompt once a context, unless it runs with `--system-prompt-snapshot off`. After that only
 * the sections behind its fixed opening can change, so the text joins the first and the last of those.
 */
function systemPrompt(on) {
  let [first, last] = ["communication", "endconv_deferred_hint"];
  on("prompt.compose", async (_, e, next) => {
    const composed = await next(e);
    const { start, end, isFresh } = told.state.system;
    const changeable = composed.sections.filter((section) => section.scope === "session");
    [first, last] = [changeable[0]?.id, changeable.at(-1)?.id];
    if (!isFresh) return composed;
    const before = start ? [{ id: "plugloom:start", text: start, scope: "shared" }] : [];
    const after = end ? [{ id: "plugloom:end", text: end, scope: "session" }] : [];
    return { sections: [...before, ...composed.sections, ...after] };
  });
  on("prompt.section", async (_, e, next) => {
    const own = await next(e);
    const { start, end, isFresh } = told.state.system;
    if (start === undefined || isFresh) return own;
    const parts = [e.name === first && start, own.text, e.name === last && end];
    return { ...own, text: parts.filter(Boolean).join("\n\n") || null, breakPromptCache: true };
  });
}

function screen(on) {
  let isTyping = false;
  on("prompt.edit", async ($, e, next) => {
    const result = await next(e);
    isTyping = noteTyping($, isTyping, result?.text);
    return result;
  });
  on("prompt.change", ($, e, next) => {
    isTyping = noteTyping($, isTyping, e.text);
    return next(e);
  });
  on("command.run", async ($, e, next) => {
    if (!commands.has(e.command)) return next(e);
    const text = await runCommand($, e);
    return text ? { text, isTextDisplayOnly: true } : {};
  });
  on("ui.close", ($, e, next) => {
    emit($, "pane_closed", e);
    return next(e);
  });

  let reported = "";
  on("ui.render", { component: "AbovePrompt" }, async ($, e, next) => {
    const room = [e.props.hasSurvey ? 0 : e.props.maxRows, e.props.bodyColumns];
    const known = `${room} ${told.state.room}`;
    if (`${room}` !== `${told.state.room}` && known !== reported) emit($, "room", { room });
    reported = known;
    if (!told.state.band.length || e.props.hasSurvey) return next(e);
    return draw($.ui.resolve(e), told.state.band, (button) => act($, "press", { button }));
  });
  on("ui.render", { component: "AbovePromptList" }, (_, e, next) => {
    const oursLast = e.props.rows.toSorted((a, b) => Number(a.plugin === "plugloom") - Number(b.plugin === "plugloom"));
    return next({ ...e, props: { ...e.props, rows: oursLast } });
  });
  on("ui.render", { component: "Pane" }, ($, e, next) => {
    const lines = told.state.panes[e.requestId];
    return lines ? draw($.ui.resolve(e), lines, (button) => act($, "press", { button })) : next(e);
  });
}

function noteTyping($, wasTyping, text) {
  const typing = !/^\d?$/.test(text ?? ""); // a band's key sits in the input for a moment before it fires
  if (typing !== wasTyping) emit($, "typing", { typing });
  return typing;
}

/** Claude places a pane only if it is opened from inside the press or the command that asks for it. */
async function act($, name, fields) {
  const answer = await request($, name, fields);
  if (answer?.open) await $.ui.open(answer.open);
  return answer ? answer.text : "The host is not answering.";
}

/** This mod's token changes no arrow, so `/loom` runs the command line, as the person would. */
async function runCommand($, { command, args }) {
  if (command !== "loom") return act($, "command", { command, text: args });
  const ran = await $.process.run([...launch.loom, told.state.agent ?? launch.agent, args], { env: launch.env });
  return (ran.stdout + ran.stderr).trim();
}
