import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Refusal } from "../host/api";
import { useBoard } from "../host/store";

type Work = (signal: AbortSignal) => Promise<unknown>;
export type Task = ReturnType<typeof useTask>;

/** Work that a person starts: whether it is under way, and why it failed. Closing its form calls it off. */
export function useTask() {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Refusal>();
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  /** Calls off the work that is under way, where `run` leaves it to finish. */
  async function restart(work: Work) {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    setBusy(true);
    setFailure(undefined);
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) setFailure(error as Refusal);
    }
    if (signal.aborted) return;
    running.current = undefined;
    setBusy(false);
  }
  function run(work: Work) {
    if (!running.current) restart(work);
  }
  return { busy, failure, error: failure?.message, run, restart, reset: () => setFailure(undefined) };
}

type Loaded<T> = { data?: T; error?: string; key?: string };

/**
 * Load now, or `delay` ms after `key` last changed, and again `every` so many ms. The last answer stays meanwhile, and
 * `fresh` says whether it is the answer for this key. It loads again when the host comes back.
 */
export function useLoad<T>(load: () => Promise<T>, key = "", { delay = 0, every = 0 } = {}) {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const [round, setRound] = useState(0);
  const connections = useBoard((board) => board.connections);
  const latest = useEffectEvent(load);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round or connection is what asks for a reload
  useEffect(() => {
    let wanted = true;
    let timer = setTimeout(async function ask() {
      const answer = await latest().then(
        (data) => ({ data }),
        (error) => ({ error: error.message }),
      );
      if (!wanted) return;
      setLoaded((last) => ({ data: last.key === key ? last.data : undefined, ...answer, key }));
      if (every) timer = setTimeout(ask, every);
    }, delay);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round, connections, delay, every]);
  return { ...loaded, fresh: loaded.key === key, reload: () => setRound((count) => count + 1) };
}
