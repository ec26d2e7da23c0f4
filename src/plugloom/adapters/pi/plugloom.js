// The bridge inside pi. The file has this name because pi lists its extensions by theirs.

import { Channel } from "../common/bridge/channel.mjs";
import { clock, pieces } from "../common/bridge/views.mjs";

const COLORS = { red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36, gray: 90 };

/** What must outlive this module, which pi loads afresh for each conversation and on /reload. */
const KEPT = Symbol.for("plugloom");
globalThis[KEPT] ??= takeLaunch();
const kept = globalThis[KEPT];

/** One of pi's own packages. */
const load = (name) => import(`@earendil-works/${name}`).catch(() => undefined);

/** Out of the environment, so that neither the agent's shell nor a pi started from it gets them. */
function takeLaunch() {
  const { folder, provider } = JSON.parse(process.env.PLUGLOOM_PI ?? "{}");
  delete process.env.PLUGLOOM_PI;
  return { folder, provider };
}

/** The key in this variable, spelt so that pi neither runs it as a command ("!…") nor expands a "$" in it. */
function takeKey(variable) {
  const key = process.env[variable] ?? "";
  delete process.env[variable];
  return key.replace(/^!|\$/g, (sign) => `$${sign}`);
}

/** pi has no call that lists the other extensions, so note the object that runs them as it goes by. */
function findRunner({ prototype }) {
  const { createContext } = prototype;
  prototype.createContext = function () {
    kept.runner = this;
    return createContext.call(this);
  };
}

/** Characters that would steer the terminal, or not show, are written as escapes. */
const spelt = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (one) => `\\u{${one.codePointAt(0).toString(16)}}`);

function styled({ text, color, bold, dim }) {
  const codes = [COLORS[color], bold && 1, dim && 2].filter(Boolean);
  return codes.length ? `\x1b[${codes.join(";")}m${text}\x1b[0m` : text;
}

export default async function (pi) {
  if (!kept.folder) return;
  const agent = await load("pi-coding-agent");
  const tui = await load("pi-tui");
  if (kept.provider) {
    kept.key ??= takeKey(kept.provider.apiKey);
    pi.registerProvider("plugloom", { ...kept.provider, apiKey: kept.key });
  }
  if (!kept.runner && agent?.ExtensionRunner) findRunner(agent.ExtensionRunner);

  /** @type {Channel} */
  let channel;
  let context;
  let notes = [];
  let dialogs = Promise.resolve(false);
  let said;
  const told = [];
  const commands = new Set();
  const note = (content, display = false) => ({ customType: "plugloom", content, display });

  function draw() {
    const { lines } = channel.state;
    const render = (width) =>
      lines.flatMap((line) => {
        const text = pieces(line).map(styled).join("");
        return line.type === "row" ? tui.truncateToWidth(text, width, "…") : tui.wrapTextWithAnsi(text, width);
      });
    context.ui.setWidget("plugloom", tui && lines.length ? () => ({ render, invalidate() {} }) : undefined);
  }
  const tick = clock(draw);

  /** pi cannot take a command back, so one that is switched off stays and says so. */
  function offer(name, description, handler) {
    if (commands.has(name)) return;
    commands.add(name);
    pi.registerCommand(name, { description, handler });
    context.ui.addAutocompleteProvider((provider) => provider); // the only call that refreshes the list
  }

  async function menu() {
    const { buttons } = channel.state;
    if (!buttons.length) return toast("No plugin shows a button.");
    const labels = buttons.map((button, index) => `${index + 1}. ${button.label}`);
    const chosen = buttons[labels.indexOf(await context.ui.select("Press a button", labels))];
    if (chosen) channel.send("press", { button: chosen.id });
  }

  function changed(state) {
    if (!context.hasUI) return;
    tick(state.lines);
    draw();
    if (state.buttons.length) offer("loom", "Press a plugin's button", menu);
    for (const [command, description] of Object.entries(state.commands)) {
      offer(command, description, async (text) => channel.send("command", { command, text }));
    }
  }

  const toast = (text) => (context.hasUI ? context.ui.notify(text, "info") : console.error(text));
  const actions = {
    toast,
    fill(text) {
      context.ui.setEditorText(text);
      draw(); // or the text shows only with the next key
    },
    say({ text }) {
      said = text;
      pi.sendUserMessage(text, context.isIdle() ? undefined : { deliverAs: "followUp" });
    },
    interrupt: () => void context.abort(),
    draft: () => context.ui.getEditorText(),
    messages: ({ last }) => {
      const entries = context.sessionManager.getBranch().filter((entry) => entry.type === "message");
      return entries.slice(-last).map((entry) => entry.message);
    },
  };

  function hello() {
    return {
      session: context.sessionManager.getSessionId(),
      cwd: context.cwd,
      transcript: context.sessionManager.getSessionFile(),
      extensions: kept.runner?.extensions.map(({ path, handlers }) => ({ path, events: [...handlers.keys()] })),
    };
  }

  pi.on("session_start", async ({ reason }, current) => {
    context = current;
    channel ??= new Channel(kept.folder, { hello, changed, actions });
    await channel.insist("started", { reason, ...hello() });
  });
  pi.on("session_shutdown", () => channel.close());

  pi.on("input", async ({ text, source }) => {
    const answer = await channel.ask("prompted", {
      text,
      source: text === said ? "inbox" : source,
      idle: context.isIdle(),
    });
    if (answer.block) {
      toast(answer.block);
      return { action: "handled" };
    }
    if (answer.text && context.isIdle()) notes.push(answer.text);
    else if (answer.text) pi.sendMessage(note(answer.text), { deliverAs: "steer" });
  });

  pi.on("before_agent_start", ({ systemPrompt }) => {
    const { start, end } = channel.state.system;
    const message = notes.length ? note(notes.join("\n\n")) : undefined;
    notes = [];
    const changedPrompt = [start, systemPrompt, end].filter(Boolean).join("\n\n");
    return { message, systemPrompt: start || end ? changedPrompt : undefined };
  });

  pi.on("agent_start", () => channel.send("working"));
  pi.on("session_before_compact", () => {
    channel.send("working");
    // No event follows one that fails, in some versions. It throws if the conversation is left meanwhile.
    untilIdle(200).then(
      () => channel.send("idle"),
      () => {},
    );
  });
  pi.on("session_compact", () => channel.send("compacted"));
  pi.on("session_tree", () => channel.send("compacted"));
  pi.on("message_end", ({ message: { role, usage, model, stopReason } }) => {
    if (role === "assistant")
      channel.send("stepped", { usage, model, stopReason, limit: context.model?.contextWindow });
  });

  /** pi has no permission dialog, so the bridge shows one. pi shows one at a time, so calls take turns. */
  function confirm(event, reason) {
    dialogs = dialogs.then(async () => {
      const { signal } = context;
      const shown = spelt(event.input.command ?? JSON.stringify(event.input, null, 1));
      channel.send("permission_asked", event);
      const title = `${spelt(reason)}\n\n${event.toolName}: ${shown}\n\nAllow this call?`;
      const choice = await context.ui.select(title, ["Yes", "No"], { signal }).catch(() => "No");
      channel.send("dialog_closed", event);
      return choice === "Yes";
    });
    return dialogs;
  }

  pi.on("tool_call", async (event) => {
    const answer = await channel.ask("tool_called", event);
    if (answer.block) return { block: true, reason: answer.block };
    if (answer.ask && !(await confirm(event, answer.ask)))
      return { block: true, reason: "The user refused this call." };
    Object.assign(event.input, answer.changes);
  });

  pi.on("tool_result", async ({ structuredContent, ...event }) => {
    const content = event.content.filter((block) => block.type === "text");
    const { text, replacement } = await channel.ask("tool_finished", { ...event, content });
    if (text) told.push({ type: "text", text: `\n${text}` });
    // The result of a call that a codemode script makes goes to the script, so the text waits for the script's own.
    if (event.parentToolCallId || (!told.length && replacement === undefined)) return;
    const media = event.content.filter((block) => block.type !== "text");
    const result = replacement === undefined ? event.content : [{ type: "text", text: replacement }, ...media];
    return { content: [...result, ...told.splice(0)], structuredContent };
  });

  async function untilIdle(pause) {
    while (!context.isIdle()) await new Promise((resolve) => setTimeout(resolve, pause));
  }

  async function sendBack(reason) {
    await untilIdle(10);
    pi.sendMessage(note(reason, true), { triggerTurn: true });
  }

  pi.on("agent_end", async ({ messages }) => {
    const last = messages.findLast((message) => message.role === "assistant");
    const { block } = await channel.ask("turn_ended", { last });
    // Not awaited, as pi is busy until this handler returns. It throws if the conversation is left meanwhile.
    if (block) sendBack(block).catch(() => {});
  });
}
