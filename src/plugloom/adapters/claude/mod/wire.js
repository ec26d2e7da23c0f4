// What goes to the host, kept in order and within the size that a mod may send.

const MAX_STRING = 400_000;
const MAX_EVENT = 1_000_000; // characters: a body takes 4 MiB, and a character up to three bytes
const MAX_KEPT = 500;

/** @type {{ name: string, json: string }[]} */
let outbox = [];
let sent = 0;

export const isEmpty = () => outbox.length === 0;

/** Returns the queued entry. Its number lets the host tell one that is sent again. */
export function queue(name, fields) {
  const event = { ...fields, name, number: ++sent };
  let json = JSON.stringify(event);
  for (let limit = MAX_STRING; json.length > MAX_EVENT && limit > 100; limit /= 8) {
    json = JSON.stringify(event, (_, value) => shorten(value, limit));
  }
  const entry = { name, json };
  outbox.push(entry);
  return entry;
}

/** The next batch. It ends with `last`, if that fits. */
export function take(last) {
  let count = 0;
  for (let size = 0; count < outbox.length && outbox[count - 1] !== last; count++) {
    size += outbox[count].json.length;
    if (count && size > MAX_EVENT) break;
  }
  return outbox.splice(0, count);
}

/** The host did not take a batch. Keep what it needs to know the agent's state; tool calls are stale by then. */
export function putBack(batch) {
  outbox = [...batch, ...outbox].filter(({ name }) => !/^(tool\.|prompt\.|hello|permission|stop$)/.test(name));
  outbox = outbox.slice(-MAX_KEPT);
}

/** The batch is for another agent, whose token has just come. */
export function again(batch) {
  outbox.unshift(...batch);
}

function shorten(value, limit) {
  if (Array.isArray(value)) return value.slice(0, limit / 100);
  if (typeof value !== "string" || value.length <= limit) return value;
  return `${value.slice(0, limit / 2)}\n…\n${value.slice(-limit / 2)}`;
}
