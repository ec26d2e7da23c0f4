/** Keep the store in step with the host. The host sends a frame only when this tab has asked for the next. */

import { api, type Refusal, socket } from "./api";
import { EMPTY, useBoard } from "./store";
import type { Board } from "./types";

type Frame = {
  /** Null stands for an entry that is gone. */
  changes: Partial<Record<keyof Board, Record<string, unknown>>>;
  now: number;
  hello?: { home: string; build: string };
};

const RETRY_MS = 1000;
const PULSE_MS = 6000;
const WHILE_DRAGGING_MS = 600;
let dragging = false;
let build: string | undefined;

/** Ask for fewer frames, so that the drag has the main thread. */
export function setDragging(now: boolean) {
  dragging = now;
}

export function follow() {
  const stream = socket("/v1/canvas/stream");
  const next = () => stream.readyState === WebSocket.OPEN && stream.send("next");
  stream.onmessage = ({ data }) => {
    apply(JSON.parse(data));
    if (dragging) setTimeout(next, WHILE_DRAGGING_MS);
    else next();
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
  const sections = Object.entries(changes).map(([name, changed]) => {
    const merged = Object.entries({ ...before[name as keyof Board], ...changed });
    // Without a prototype, a card may be called "constructor".
    return [name, Object.setPrototypeOf(Object.fromEntries(merged.filter(([, value]) => value !== null)), null)];
  });
  build ??= hello?.build;
  const fresh = hello && { ...EMPTY, home: hello.home, skew: now - Date.now() / 1000, outdated: hello.build !== build };
  useBoard.setState({ ...fresh, ...Object.fromEntries(sections), link: "live" });
}
