/** Keep the store in step with the host. The host sends a frame only when this tab has asked for the next. */

import { api, type Refusal, socket } from "./api";
import type { Board } from "./board";
import { justMoved } from "./positions";
import { EMPTY, useBoard } from "./store";
import type { Frame } from "./types";

const RETRY_MS = 1000;
const PULSE_MS = 6000;
const LONGEST_HOLD_MS = 8000;
let build: string | undefined;

let hold: { over: Promise<void>; end: () => void } | undefined;

/** While the person drags, the board holds still: the drag has the main thread, and no target moves from under it. */
export function holdStill(dragging: boolean) {
  if (dragging && !hold) {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(holdStill, LONGEST_HOLD_MS, false);
    hold = { over: promise.then(() => clearTimeout(timer)), end: resolve };
  } else if (!dragging) {
    hold?.end();
    hold = undefined;
  }
}

export const isHeld = () => !!hold;

export function follow() {
  const stream = socket("/v1/canvas/stream");
  stream.onmessage = async ({ data }) => {
    await hold?.over;
    if (stream.readyState !== WebSocket.OPEN) return;
    apply(JSON.parse(data));
    stream.send("next");
  };
  async function lost() {
    clearInterval(pulse);
    stream.onclose = stream.onmessage = null;
    stream.close();
    if (useBoard.getState().link === "live") useBoard.setState({ link: "away" });
    await reconnect();
  }
  stream.onclose = lost;
  // A host that hangs keeps its sockets open.
  const pulse = setInterval(async () => {
    if (!document.hidden && (await knock()) !== "live" && stream.onclose) lost();
  }, PULSE_MS);
}

/** A socket does not tell why it was refused, so ask before each try. */
async function reconnect() {
  const link = await knock();
  if (link === "live") return void setTimeout(follow, RETRY_MS / 4);
  useBoard.setState({ link });
  if (link === "away") setTimeout(reconnect, RETRY_MS);
}

const knock = () =>
  api("GET", "/v1/host", undefined, AbortSignal.timeout(PULSE_MS)).then(
    () => "live" as const,
    (refusal: Refusal) => ([401, 403].includes(refusal.status) ? "locked" : "away"),
  );

function apply({ changes, now, hello }: Frame) {
  const before = hello ? EMPTY : useBoard.getState();
  for (const node in changes.positions)
    if (!hello && justMoved(node) && node in before.positions) delete changes.positions[node];
  const sections = Object.entries(changes).map(([name, changed]) => {
    if (!Object.keys(changed).length) return [name, before[name as keyof Board]];
    const merged = Object.entries({ ...before[name as keyof Board], ...changed });
    // Without a prototype, a card may be called "constructor".
    return [name, Object.setPrototypeOf(Object.fromEntries(merged.filter(([, value]) => value !== null)), null)];
  });
  build ??= hello?.build;
  const fresh = hello && {
    ...EMPTY,
    connections: useBoard.getState().connections + 1,
    home: hello.home,
    skew: now - Date.now() / 1000,
    outdated: hello.build !== build,
  };
  useBoard.setState({ ...fresh, ...Object.fromEntries(sections), link: "live" });
}
