// What goes to the host, kept in order and within the size that a mod may send.

const MAX_STRING = 400_000;
const MAX_BODY = 1_000_000; // characters: a body takes 4 MiB, and a character up to three bytes
const PIECE = MAX_BODY / 2 - 100; // escaping may double it
const MAX_KEPT = 500;
const BATCH_MS = 150;
const FREQUENT = ["tool_called", "tool_finished", "step_began", "step_ended"];
/** Guards judge these, so nothing of them may be left out. */
const JUDGED = ["prompted", "tool_called", "permission_asked"];
/** The host needs these however late, even if Claude did not get its answer. */
const LASTING = ["started", "moved", "compacted", "subagent_started"];

/** @type {{ json: string, name: string, made: number, mayWait: number, answer?: (answer: any) => void }[]} */
let entries = [];
let count = 0;
let missed = 0;

/**
 * Milliseconds until something has to go, or Infinity. A request costs Claude a tenth of a tool call, so the frequent
 * events wait a while to ride along with another.
 */
export const dueIn = (now = Date.now()) =>
  entries.reduce((least, { made, mayWait }) => Math.min(least, mayWait - Math.abs(now - made)), Infinity);

/** `answer` is called with the host's answer. An event's number lets the host tell one that is sent again. */
export function add(name, fields, answer) {
  const json = JUDGED.includes(name) ? inPieces(name, fields) : encode({ ...fields, name, number: ++count });
  const mayWait = !answer && FREQUENT.includes(name) ? BATCH_MS : 0;
  entries.push({ json, answer, name, made: Date.now(), mayWait });
}

/** The event, or what stands for it once its pieces have gone ahead. */
function inPieces(name, fields) {
  const json = JSON.stringify({ ...fields, name, number: ++count });
  if (json.length <= MAX_BODY) return json;
  let pieces = 0;
  for (let start = 0, end = 0; start < json.length; start = end, pieces++) {
    end = start + PIECE;
    if ((json.codePointAt(end - 1) ?? 0) > 0xffff) end--; // not through the middle of a character
    add("tool_piece", { text: json.slice(start, end) });
  }
  return JSON.stringify({ name, pieces, number: ++count });
}

export function encode(event) {
  let json = JSON.stringify(event);
  for (let limit = MAX_STRING; json.length > MAX_BODY && limit > 10; limit /= 8) {
    json = JSON.stringify(event, (_, value) => shorten(value, limit));
  }
  return json;
}

/** The next batch. It ends at the first event that waits for an answer. */
export function take() {
  let length = 0;
  for (let size = 0; length < entries.length && !entries[length - 1]?.answer; length++) {
    size += entries[length].json.length;
    if (length && size > MAX_BODY) break;
  }
  return entries.splice(0, length);
}

/** Have all that is here go with the next request, without its usual wait. */
export function hurry() {
  for (const entry of entries) entry.mayWait = 0;
}

export function putBack(batch) {
  entries.unshift(...batch);
}

/** The host is away. Let all that waits go on, and keep only what it will need to know the agent's state. */
export function giveUp() {
  const waiting = entries.filter((entry) => entry.answer);
  const kept = entries.filter(({ name, answer }) => (answer ? LASTING.includes(name) : !name.startsWith("tool_")));
  missed += entries.filter((entry) => entry.name === "tool_called").length;
  // Without a change of session, however long ago, the host would not know this process.
  entries = kept.filter((entry, index) => index >= kept.length - MAX_KEPT || entry.name === "started");
  for (const entry of waiting) {
    entry.answer?.(null);
    entry.answer = undefined;
  }
  return waiting.length > 0;
}

/** How many tool calls have gone by without the host since this was last asked. */
export function takeMissed() {
  const calls = missed;
  missed = 0;
  return calls;
}

function shorten(value, limit) {
  if (Array.isArray(value)) return value.slice(0, limit / 10);
  if (typeof value !== "string" || value.length <= limit) return value;
  return `${value.slice(0, limit / 2)}\n…\n${value.slice(-limit / 2)}`;
}
