/** What has been typed into a form and not yet sent. It outlives the form, so closing one loses nothing. */

import { useState } from "react";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";

type Kept = Record<string, { edits: object; secret: boolean } | undefined>;

const useKept = create<Kept>()(
  persist((): Kept => ({}), {
    name: "drafts",
    storage: createJSONStorage(() => sessionStorage),
    partialize: (kept) => Object.fromEntries(Object.entries(kept).filter(([, draft]) => !draft?.secret)),
  }),
);

export type Draft = { restored: boolean; clear: () => void };

/** `saved` with the edits on top. A draft that may hold a `secret` stays in memory, and so ends with a reload. */
export function useDraft<T extends object>(key: string, saved: T, { secret = false } = {}) {
  const edits = (useKept((kept) => kept[key]?.edits) ?? {}) as Partial<T>;
  const [restored, setRestored] = useState(Object.keys(edits).length > 0);
  function change(part: Partial<T>) {
    useKept.setState((kept) => ({ [key]: { edits: { ...kept[key]?.edits, ...part }, secret } }));
  }
  function clear() {
    useKept.setState({ [key]: undefined });
    setRestored(false);
  }
  return { values: { ...saved, ...edits } as T, edits, change, restored, clear };
}
