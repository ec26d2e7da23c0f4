import { useEffect, useEffectEvent, useState } from "react";

/** Work that a person starts: whether it is under way, and why it failed. */
export function useTask() {
  const [{ busy, error }, set] = useState({ busy: false, error: "" });
  async function run(work: () => Promise<unknown>) {
    if (busy) return;
    set({ busy: true, error: "" });
    try {
      await work();
      set({ busy: false, error: "" });
    } catch (failure) {
      set({ busy: false, error: (failure as Error).message });
    }
  }
  return { busy, error, run, reset: () => set((task) => ({ ...task, error: "" })) };
}

type Loaded<T> = { data?: T; error?: string; key?: string };

/**
 * Load now, or `delay` ms after `key` last changed, and again `every` so many ms. The last answer stays meanwhile, and
 * `fresh` says whether it is the answer for this key.
 */
export function useLoad<T>(load: () => Promise<T>, key = "", { delay = 0, every = 0 } = {}) {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const [round, setRound] = useState(0);
  const latest = useEffectEvent(load);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round is what asks for a reload
  useEffect(() => {
    let wanted = true;
    let timer = setTimeout(async function ask() {
      const answer = await latest().then(
        (data) => ({ data }),
        (error) => ({ error: error.message }),
      );
      if (!wanted) return;
      setLoaded({ ...answer, key });
      if (every) timer = setTimeout(ask, every);
    }, delay);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round, delay, every]);
  return { ...loaded, fresh: loaded.key === key, reload: () => setRound((count) => count + 1) };
}
