// The line to the host; common/bridge/__init__.py describes the protocol. Nothing here ever throws into Claude.

import { launch } from "./launch.js";
import * as outbox from "./outbox.js";
import { dialogs, perform, show, told } from "./state.js";

const PROTOCOL = 2;
const HOLD = 0.25; // seconds for which one event may keep the later ones waiting
const PATIENCE = launch.patience * 1000;
const RETRY_MS = 500;
const QUIET_RETRIES = 8; // a host that is back within these, with nothing missed, is not worth a word

/** Who is speaking. Several processes can load one launch's mod. */
export const me = {
  from: Math.random().toString(36).slice(2),
  session: "",
  cwd: "",
  interactive: false,
  background: false,
};

let token = launch.token;
/** @type {"unmet" | "up" | "down" | "hung" | "over"} */
let host = "unmet";
let isMissed = false;
const busy = { sending: false, batching: false, polling: false, seeking: false };

/** Without a poll no news comes, so the host has to be asked. One that hangs is not waited for twice. */
export const waitsOn = (name, concernsArrows = true) =>
  host === "down" || (host === "up" && (!busy.polling || (concernsArrows && told.state.waits.includes(name))));

/** Report an event, and wait for its answer, until `signal` says that Claude has gone on. Null if none comes. */
export async function request($, name, fields, signal) {
  if (host !== "up" && host !== "down") return null;
  let reply = await new Promise((answer) => {
    outbox.add(name, fields, answer);
    void send($);
  });
  // With the `$` of the hook that waits, as only that stops the clock of its ten seconds.
  while (reply?.ticket && !signal?.aborted) {
    const began = Date.now();
    const again = { ticket: reply.ticket, hold: launch.patience / 4, until: (began + PATIENCE) / 1000 };
    reply = await post($, "answer", again, PATIENCE).catch(() => lose($, began));
  }
  return reply?.answer ?? null;
}

/** Report an event, and wait only if some arrow can answer it, or the host needs a snapshot first. */
export async function ask($, name, fields, signal, { concernsArrows = true, needsSnapshot = false } = {}) {
  const waits = waitsOn(name, concernsArrows) || (needsSnapshot && host === "up");
  if (waits) return (await request($, name, fields, signal)) ?? {};
  emit($, name, fields);
  return {};
}

/** Report an event and go on. */
export function emit($, name, fields) {
  outbox.add(name, fields);
  if (host === "hung") outbox.giveUp();
  else void send($);
}

/** Send what has been reported at once, and go on. */
export function flush($) {
  outbox.hurry();
  void send($);
}

export async function greet($) {
  const [session, info, turns, cwd] = await Promise.all([
    $.session.id(),
    $.session.info(),
    $.session.turns(),
    $.session.root(),
  ]);
  Object.assign(me, { session, cwd });
  if (host === "unmet") host = "down";
  const open = [...dialogs.values()].map((dialog) => dialog.event);
  await request($, "hello", { session, info, turns, cwd, dialogs: open });
}

/** A worktree or `/cd` gives the session another folder. */
export async function noteMove($) {
  const cwd = await $.session.root();
  if (cwd === me.cwd) return;
  me.cwd = cwd;
  await insist($, "moved", { cwd, transcript: (await $.session.info()).transcriptPath });
}

/** For an event that may change the agent's arrows: wait for the state that follows, and never drop it. */
export async function insist($, name, fields) {
  if (host === "hung") emit($, name, fields);
  else await request($, name, fields);
}

export async function leave($) {
  await request($, "bye", {});
  host = "over";
}

async function send($) {
  if (busy.sending) return;
  busy.sending = true;
  while (outbox.dueIn() <= 0 && (host === "up" || host === "down")) {
    const batch = outbox.take();
    const { answer } = batch[batch.length - 1];
    const began = Date.now();
    try {
      const until = answer && (began + PATIENCE) / 1000;
      const reply = await post($, "events", { hold: HOLD, until }, PATIENCE, batch);
      if (reply.token) outbox.putBack(batch);
      else answer?.(reply);
    } catch {
      outbox.putBack(batch);
      lose($, began);
      break;
    }
  }
  busy.sending = false;
  sendWhenDue($);
}

/** What a host has just failed to take waits for the next event, or for `seek`. */
function sendWhenDue($) {
  const wait = outbox.dueIn();
  if (busy.batching || wait === Infinity || (wait <= 0 && host !== "up")) return;
  busy.batching = true;
  try {
    $.clock.after(Math.max(wait, 1), () => {
      busy.batching = false;
      void send($);
    });
  } catch {} // the mod was unloaded
}

async function post($, route, fields, timeoutMs, batch = []) {
  const seen = told.version;
  const head = JSON.stringify({ protocol: PROTOCOL, ...me, ...fields, seen }).slice(0, -1);
  const response = await $.http.fetch(`http://localhost/agent/${route}`, {
    method: "POST",
    socketPath: launch.socket,
    headers: { authorization: `Bearer ${token}` },
    body: `${head},"events":[${batch.map((event) => event.json)}]}`,
    timeoutMs,
  });
  if (response.status === 401 || response.status >= 500) throw new Error(`the host answered ${response.status}`);
  const reply = JSON.parse(response.text);
  if (host !== "over") hear($, reply, seen);
  return reply;
}

function hear($, reply, seen) {
  host = "up";
  if (isMissed) $.ui.toast("Plugins are back.");
  isMissed = false;
  token = reply.token ?? token; // this conversation has become an agent of its own
  const isOvertaken = told.version !== seen && told.version > reply.version;
  if (reply.state && !isOvertaken) show($, reply.state, reply.version);
  if (reply.greet) void greet($).catch(() => {});
  if (me.interactive || told.state.busy) void poll($);
  for (const action of reply.actions ?? []) void carryOut($, action);
  const calls = outbox.takeMissed();
  if (calls) emit($, "missed", { calls });
}

/** The result skips the outbox, where it could queue behind the very event whose handler waits for it. */
async function carryOut($, { id, name, args }) {
  const result = { name: "result", id, ...(await perform($, name, args)) };
  await post($, "events", {}, PATIENCE, [{ json: outbox.encode(result) }]).catch(() => {});
}

/** A pending request keeps `claude -p` from exiting, so there it is short, and open only during a turn. */
async function poll($) {
  if (busy.polling) return;
  busy.polling = true;
  const hold = me.interactive ? 240 : 2;
  try {
    while (host === "up" && (me.interactive || told.state.busy))
      await post($, "poll", { hold }, hold * 1000 + PATIENCE);
  } catch {
    if (host === "up") lose($, Date.now());
  }
  busy.polling = false;
}

/** A request has failed. If that took long, the host hangs. */
function lose($, began) {
  if (host === "over") return;
  host = Date.now() - began > PATIENCE / 2 ? "hung" : "down";
  if (outbox.giveUp()) tell($);
  if (told.version) show($, null, 0);
  if (me.interactive || host === "hung") void seek($);
}

function tell($) {
  if (isMissed || !told.state.arrows) return;
  isMissed = true;
  $.ui.toast("The host is not answering, so plugins are off. They come back with it.");
}

async function seek($) {
  if (busy.seeking) return;
  busy.seeking = true;
  try {
    for (let tries = 1; host === "down" || host === "hung"; tries++) {
      await $.clock.sleep(RETRY_MS);
      await post($, "events", {}, RETRY_MS * 2).catch(() => tries > QUIET_RETRIES && tell($));
    }
  } catch {
    return; // the mod was unloaded
  } finally {
    busy.seeking = false;
  }
  void send($); // only now, as it may lose the host again
}
