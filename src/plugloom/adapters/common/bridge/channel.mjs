// A bridge's line to the host; __init__.py describes the protocol. It never throws, and never keeps the CLI alive.

import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PROTOCOL = 2;
const HOLD = 0.25; // seconds for which one event may keep the later ones waiting
const POLL_MS = 300_000;
const RETRY_MS = 500;
const PARTING_MS = 300;
const TICKS = 8;
const KEPT_EVENTS = 300;
const NEVER_SENT = ["ENOENT", "ECONNREFUSED", "FailedToOpenSocket", "ConnectionRefused"];
const AWAY = "plugloom: the host is not answering, so plugins are off. They come back by themselves when it does.";
const NOTHING = { arrows: false, waits: [], system: {}, lines: [], buttons: [], commands: {} };

/** The host's JSON parser refuses half a surrogate pair, which cut output can end in. */
const encode = (value) => JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));

export class Channel {
  /** @type {any} */
  #state = NOTHING;
  /** @type {"starting" | "up" | "down" | "closed"} */
  #phase = "starting";
  /** @type {{json: string, answer?: (value?: any) => void}[]} */
  #queue = [];
  /** @type {Promise<void> | undefined} */
  #sending;
  #agent = new Agent({ keepAlive: false });
  #hangUp = new AbortController();
  #told = false;
  #missed = 0;
  #seen;
  #host;
  #folder;
  #cli;

  /** `cli` has `hello()` for the first event of each connection, `changed(state)`, and `actions`, `toast` among them. */
  constructor(folder, cli) {
    this.#folder = folder;
    this.#cli = cli;
    this.#listen();
  }

  /** While the host is away nothing is waited on or drawn. The system prompt stays, for the sake of the cache. */
  get state() {
    return this.#phase === "up" ? this.#state : { ...NOTHING, system: this.#state.system };
  }

  send(name, data) {
    this.#enqueue(name, data);
  }

  /** As `send`, but if an arrow can answer this kind of event, wait for what the CLI is to do. */
  async ask(name, data) {
    let answer = {};
    if (this.#phase === "starting" || this.state.waits.includes(name)) answer = await this.insist(name, data);
    else this.send(name, data);
    if (name === "tool_called" && this.#phase === "down") this.#missed++;
    return answer;
  }

  /** As `ask`, but always wait: for an event that may change the agent's arrows. */
  async insist(name, data) {
    if (this.#phase === "down" || this.#phase === "closed") return this.send(name, data) ?? {};
    let reply = await new Promise((answer) => this.#enqueue(name, data, answer));
    while (reply?.ticket) reply = await this.#askAgain(reply.ticket);
    return reply?.answer ?? {};
  }

  /** Give the last events a moment to leave. */
  async flush() {
    await Promise.race([this.#sending, sleep(PARTING_MS, undefined, { ref: false })]);
  }

  async close() {
    await this.flush();
    this.#stop("closed");
  }

  #enqueue(name, data, answer) {
    try {
      this.#queue.push({ json: encode({ ...data, name }), answer });
    } catch {
      answer?.();
    }
    if (this.#phase === "down") {
      this.#queue = this.#queue.slice(-KEPT_EVENTS);
      this.#warn();
    }
    this.#resume();
  }

  #resume() {
    if (this.#phase === "up" && this.#queue.length) {
      this.#sending ??= this.#sendBatch().then(() => {
        this.#sending = undefined;
        this.#resume();
        return this.#sending;
      });
    }
  }

  /** One request at a time keeps the events in order. A batch ends at the first event that is waited on. */
  async #sendBatch() {
    const batch = this.#queue.splice(0, this.#queue.findIndex((event) => event.answer) + 1 || Infinity);
    const answer = batch.at(-1)?.answer;
    try {
      const reply = await this.#postEvents(batch, answer !== undefined);
      answer?.(reply);
    } catch (/** @type {any} */ error) {
      if (NEVER_SENT.includes(error?.code)) this.#queue.unshift(...batch);
      answer?.();
      this.#stop("down");
      this.#warn();
    }
  }

  async #listen() {
    while (this.#phase !== "closed") {
      try {
        if (this.#phase !== "up") await this.#connect();
        await this.#post("poll", {}, POLL_MS);
      } catch {
        this.#stop("down");
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  async #connect() {
    this.#host = JSON.parse(readFileSync(join(this.#folder, "agent.json"), "utf8"));
    this.#seen = undefined;
    await this.#postEvents([{ json: encode({ ...(await this.#cli.hello()), name: "hello" }) }], false);
    if (this.#phase === "closed") throw new Error("closed");
    this.#phase = "up";
    this.#told = false;
    this.#changed();
    if (this.#missed) this.send("missed", { calls: this.#missed });
    this.#missed = 0;
    this.#resume();
  }

  /** Let go of everything that waits. The events stay, so that the host catches up when it is back. */
  #stop(phase) {
    if (this.#phase === "closed" || this.#phase === phase) return;
    this.#phase = phase;
    this.#hangUp.abort();
    this.#hangUp = new AbortController();
    for (const event of this.#queue) {
      event.answer?.();
      event.answer = undefined;
    }
    this.#changed();
  }

  #warn() {
    if (this.#state.arrows && !this.#told && this.#phase === "down") {
      this.#told = true;
      this.#perform({ name: "toast", args: AWAY });
    }
  }

  #changed() {
    try {
      this.#cli.changed(this.state);
    } catch {} // a view that cannot be drawn is no reason to drop the line
  }

  /** A result goes past the queue, as the event at its head may be waiting for it. */
  async #perform({ name, args, id = undefined }) {
    const outcome = await (async () => ({ value: await this.#cli.actions[name](args) }))().catch((error) => ({
      error: String(error?.message ?? error),
    }));
    if (id === undefined) return;
    await this.#postEvents([{ json: encode({ ...outcome, name: "result", id }) }], false).catch(() => {});
  }

  #postEvents(events, wait) {
    const { patience } = this.#host;
    const until = wait ? Date.now() / 1000 + patience : undefined;
    return this.#post("events", { hold: HOLD, until }, patience * 1000, events);
  }

  async #askAgain(ticket) {
    const { patience } = this.#host;
    const again = { ticket, hold: patience / 4, until: Date.now() / 1000 + patience };
    try {
      return await this.#post("answer", again, patience * 1000);
    } catch {
      this.#stop("down");
      this.#warn();
    }
  }

  async #post(route, fields, milliseconds, events = []) {
    const seen = this.#seen;
    const head = encode({ protocol: PROTOCOL, seen, ...fields }).slice(0, -1);
    const body = `${head},"events":[${events.map((event) => event.json)}]}`;
    const { signal } = this.#hangUp;
    const { socket: socketPath, token } = this.#host;
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const options = { socketPath, path: `/agent/${route}`, method: "POST", headers, agent: this.#agent };
    let timer, giveUp;
    const text = await new Promise((resolve, reject) => {
      const call = request(options, (response) => {
        const chunks = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => (response.statusCode === 200 ? resolve(Buffer.concat(chunks)) : reject()));
      });
      call.on("error", reject).on("socket", (socket) => route === "poll" && socket.unref?.());
      giveUp = () => {
        reject();
        call.destroy();
      };
      signal.addEventListener("abort", giveUp);
      // Counted in ticks, so that time in which the CLI keeps its own thread busy is not held against the host.
      let ticks = 0;
      timer = setInterval(() => ++ticks === TICKS && giveUp(), milliseconds / TICKS).unref();
      call.end(body);
    }).finally(() => {
      clearInterval(timer);
      signal.removeEventListener("abort", giveUp);
    });
    const reply = JSON.parse(text);
    const isOvertaken = this.#seen !== seen && this.#seen > reply.version;
    if (reply.state && !isOvertaken) {
      [this.#state, this.#seen] = [reply.state, reply.version];
      this.#changed();
    }
    for (const action of reply.actions ?? []) this.#perform(action);
    return reply;
  }
}
