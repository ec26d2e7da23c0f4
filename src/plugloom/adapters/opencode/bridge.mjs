// The bridge inside OpenCode's server, and Kilo's. screen.mjs draws for it in the terminal's thread.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Channel } from "../common/bridge/channel.mjs";

const KEPT_CALLS = 2000;
const NO_SERVER = /^(\*|plugloom.*|external_directory|doom_loop|plan_enter|plan_exit)$/;

/** The CLI starts its plugins afresh when its settings change, but loads this module once. */
let channel, client, config, directory, screen, lastPrompted, onViewing;
/** By id: `parent`, the CLI's `agent`, and the `prompt` that the turn began with. */
const sessions = new Map();
/** By id: `blocked`, the `original` input of a rewrite, and a `note` for an error. */
const calls = new Map();
/** How many tokens each model can take, by `provider/model`. */
const contextLimits = new Map();
/** By id, the tool and input of each call under way, and the event of each open dialog. A new host needs them. */
const [begun, dialogs] = [new Map(), new Map()];

function entry(map, id) {
  if (!map.has(id)) map.set(id, {});
  if (map.size > KEPT_CALLS) map.delete(map.keys().next().value);
  return map.get(id);
}

const about = (session, data) => ({ ...data, session, parent: sessions.get(session)?.parent });
const data = async (call) => (await call).data ?? Promise.reject(new Error("The CLI refused the request."));
const ignore = () => {};
const toast = (message) => client.tui.showToast({ body: { message, variant: "info", duration: 8000 } }).catch(ignore);

/** A CLI that the agent starts may inherit the settings that load this plugin. The first process is the agent. */
function isAgent(folder) {
  const file = join(folder, "pid");
  try {
    writeFileSync(file, `${process.pid}`, { flag: "wx" });
  } catch {}
  return readFileSync(file, "utf8") === `${process.pid}`;
}

function connect({ folder, terminal }) {
  const actions = {
    toast: terminal ? toast : console.error,
    fill: (text) => data(client.tui.appendPrompt({ body: { text } })),
    messages: ({ session, last }) => data(client.session.messages({ path: { id: session }, query: { limit: last } })),
    answer,
    say,
    interrupt: ({ session }) => data(client.session.abort({ path: { id: session } })),
    async rules(id) {
      const [agents, session] = await Promise.all([
        data(client.app.agents()),
        data(client.session.get({ path: { id } })),
      ]);
      const { name, permission } = agents.find((agent) => agent.name === sessions.get(id).agent);
      const named = Object.keys({ ...config.permission, ...config.agent?.[name]?.permission });
      return { rules: [...permission, ...(session.permission ?? [])], named, sandbox: config.sandbox?.enabled };
    },
  };
  const hello = () => ({
    cwd: directory,
    dialogs: [...dialogs.values()],
    plugins: config.plugin?.map((one) => [one].flat()[0]),
    servers: Object.keys(config.mcp ?? {}),
  });
  screen = new BroadcastChannel("plugloom");
  screen.unref?.();
  screen.onmessage = ({ data: { name, ...event } }) => {
    if (name === "viewing") onViewing(event.session);
    else if (name) channel.send(name, event);
    else screen.postMessage(channel.state);
  };
  channel = new Channel(folder, { hello, actions, changed: (state) => screen.postMessage(state) });
}

/** No setting of the person's, however near the project, may send a call to another server. */
function pin(pinned) {
  Object.assign(config, pinned);
  for (const named of [config.agent, config.mode, config.command]) {
    for (const one of Object.values(named ?? {})) if (one?.model) one.model = pinned.model;
  }
  if (config.subagent_model) config.subagent_model = pinned.model;
}

/** A rule that limits `db_wipe` also limits `plugloom_db__wipe`, which is that tool of a card. Their order stays. */
function coverCards(owner) {
  if (typeof owner?.permission !== "object" || !owner.permission) return;
  const own = Object.entries(owner.permission);
  const deniesCards = own.some(([name, action]) => name.startsWith("plugloom") && action === "deny");
  const copied = deniesCards ? ["deny"] : ["deny", "ask"]; // a later ask would lift that denial
  const rules = own.flatMap(([name, action]) => {
    const limits = copied.includes(action) && !NO_SERVER.test(name);
    return [name, ...(limits ? namesOfCards(name) : [])].map((one) => [one, action]);
  });
  owner.permission = Object.fromEntries(rules);
}

/** Any underscore may be the one that ends the server's name. */
function namesOfCards(name) {
  const split = [...name.matchAll(/_/g)].map(({ index }) => `${name.slice(0, index)}_${name.slice(index)}`);
  return [...split, ...(name.endsWith("*") ? [name] : [])].map((one) => `plugloom_${one}`);
}

function opened(name, request) {
  const more = { name, dialog: request.id, since: Date.now() / 1000, begun: begun.get(request.tool?.callID) };
  dialogs.set(request.id, about(request.sessionID, { ...request, ...more }));
  return dialogs.get(request.id);
}

/** False if the terminal was first. */
async function answer({ dialog, yes, message, picked }) {
  if (!dialogs.has(dialog)) return false;
  /** @type {any} */
  let request = { url: `/permission/${dialog}/reply`, body: { reply: "once" } };
  if (dialogs.get(dialog).questions) {
    request = { url: `/question/${dialog}/${yes ? "reply" : "reject"}`, body: { answers: picked } };
  } else if (!yes) request.body = { reply: "reject", message: message || undefined };
  const { response } = await client._client.post(request);
  if (!response.ok && response.status !== 404) throw new Error(`The CLI refused the answer (${response.status}).`);
  return response.ok;
}

/** To the conversation that the terminal shows, or to a new one if it shows none. */
async function say({ text, session }) {
  let id = await new Promise((resolve) => {
    onViewing = resolve;
    screen.postMessage({ asksForSession: true });
  });
  if (sessions.get(id)?.parent) id = session;
  if (!id) {
    ({ id } = await data(client.session.create({ body: {} })));
    screen.postMessage({ show: id });
  }
  const { agent, model } = sessions.get(id)?.prompt ?? (await latestPrompt(id));
  const body = { agent, model, variant: model?.variant, parts: [{ type: "text", text }] };
  await client.session.promptAsync({ path: { id }, body, throwOnError: true });
}

async function latestPrompt(id) {
  const messages = await data(client.session.messages({ path: { id } }));
  return messages.findLast(({ info }) => info.role === "user")?.info ?? {};
}

async function permissionAsked(request) {
  const path = { id: request.sessionID, permissionID: request.id };
  const answer = await channel.ask("permission_asked", opened("permission_asked", request));
  if (answer.approve) await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
  if (answer.block) {
    const body = { reply: "reject", message: answer.block };
    await client._client.post({ url: `/permission/${request.id}/reply`, body });
  }
}

/** An MCP tool's result has blocks in place of `output`. Its pictures stay. */
function replace(result, text) {
  if (result.output !== undefined) result.output = text;
  else result.content = [{ type: "text", text }, ...(result.content ?? []).filter((block) => block.type !== "text")];
}

async function turnEnded(session) {
  for (const [id, dialog] of dialogs) if (dialog.session === session) dialogs.delete(id);
  const { block } = await channel.ask("turn_ended", about(session));
  if (!block) return;
  const { agent, model } = sessions.get(session).prompt;
  const parts = [{ type: "text", text: block, metadata: { plugloom: true } }];
  await client.session.promptAsync({ path: { id: session }, body: { agent, model, variant: model.variant, parts } });
}

async function relay({ type, properties: facts }) {
  const { info, part, sessionID } = facts;
  if (/^(permission|question)\.(replied|rejected)/.test(type)) dialogs.delete(facts.requestID);
  if (["completed", "error"].includes(part?.state?.status)) begun.delete(part.callID);
  if (type === "session.created") {
    entry(sessions, info.id).parent = info.parentID ?? null;
    channel.send("created", about(info.id));
  } else if (type === "message.updated" && info.role === "assistant") {
    entry(sessions, info.sessionID).agent = info.agent;
    const limit = contextLimits.get(`${info.providerID}/${info.modelID}`);
    if (info.time.completed) channel.send("stepped", about(info.sessionID, { message: info, limit }));
  } else if (type === "message.part.updated" && part.type === "text" && part.time?.end) {
    channel.send("said", about(part.sessionID, { text: part.text }));
  } else if (type === "message.part.updated" && part.state?.status === "error" && !calls.get(part.callID)?.blocked) {
    // No hook follows a tool that throws, so the answer is added when the conversation next goes to the model.
    const event = { tool: part.tool, callID: part.callID, args: part.state.input, error: part.state.error };
    entry(calls, part.callID).note ??= channel.ask("tool_finished", about(part.sessionID, event));
  } else if (type === "permission.asked") await permissionAsked(facts);
  else if (type === "question.asked") channel.send("question_asked", opened("question_asked", facts));
  else if (type === "session.idle") await turnEnded(sessionID);
  else if (/^(session\.(status|error|compacted)|permission\.replied|question\.)/.test(type) && sessionID) {
    channel.send(type.replace(".", "_"), about(sessionID, facts));
  }
}

async function server(input, launch) {
  if (!isAgent(launch.folder)) return {};
  ({ client, directory } = input);
  return {
    config(settings) {
      config = settings;
      for (const owner of [config, ...Object.values(config.agent ?? {})]) coverCards(owner);
      if (launch.pinned) pin(launch.pinned);
      if (!channel) connect(launch);
    },
    dispose: () => channel.flush(),
    event: ({ event }) => relay(event).catch(ignore),

    "shell.env"(_, { env }) {
      for (const name of launch.variables) {
        env[name] = process.env[`PLUGLOOM_OWN_${name}`];
        env[`PLUGLOOM_OWN_${name}`] = undefined;
      }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = entry(sessions, sessionID);
      session.prompt = message;
      const found = await client.session.get({ path: { id: sessionID } }).catch(ignore);
      session.parent = found?.data?.parentID ?? null;
      const texts = parts.filter((part) => part.type === "text");
      const event = { parts: texts, agent: message.agent, title: found?.data?.title };
      // The first prompt of a conversation brings back the arrows that it had.
      const how = sessionID === lastPrompted ? "ask" : "insist";
      lastPrompted = sessionID;
      const { text, block } = await channel[how]("prompted", about(sessionID, event));
      if (block) {
        // Only an error stops a prompt. The CLI shows that as a toast without the reason, which ours must replace.
        if (launch.terminal) for (const delay of [300, 1500]) setTimeout(toast, delay, block).unref();
        else console.error(block);
        throw new Error(block);
      }
      const id = `${parts.at(-1)?.id ?? message.id.replace("msg", "prt")}z`; // parts are sorted by id
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"(call, { args }) {
      begun.set(call.callID, { tool: call.tool, args: { ...args } });
      const answer = await channel.ask("tool_called", about(call.sessionID, { ...call, args }));
      if (answer.block) {
        entry(calls, call.callID).blocked = true;
        throw new Error(answer.block);
      }
      if (!answer.changes) return;
      entry(calls, call.callID).original = { ...args };
      Object.assign(args, answer.changes);
    },

    async "tool.execute.after"(call, result) {
      if (!result) return;
      const output = result.output ?? result.content?.flatMap((block) => block.text ?? []).join("\n\n");
      const { output: _, ...metadata } = result.metadata ?? {};
      const event = about(call.sessionID, { ...call, output, metadata });
      const { text, replacement } = await channel.ask("tool_finished", event);
      if (replacement !== undefined) replace(result, replacement);
      if (text && result.output === undefined) result.content?.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      if (!calls.size) return;
      for (const part of messages.flatMap((message) => message.parts)) {
        const { original, note } = calls.get(part.callID) ?? {};
        // A model that read the rewrite as its own words would go on to write it, past the person's rules.
        if (original) part.state = { ...part.state, input: original };
        const { text, replacement } = (await note) ?? {};
        if (replacement !== undefined) part.state = { ...part.state, error: replacement };
        if (text && part.state.error?.endsWith(text) === false) {
          part.state = { ...part.state, error: `${part.state.error}\n\n${text}` };
        }
      }
    },

    "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      contextLimits.set(`${model?.providerID}/${model?.id}`, model?.limit?.context);
      const { start, end } = channel.state.system;
      if ((start || end) && sessions.get(sessionID)?.parent === null) {
        system[0] = [start, system[0], end].filter(Boolean).join("\n\n");
      }
    },
  };
}

export default { id: "plugloom", server };
