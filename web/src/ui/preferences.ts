/** How the person likes the page. The host keeps the theme and notifications, as a browser's storage ends with the port. */

import { create } from "zustand";
import { persist } from "zustand/middleware";
import { api } from "../host/api";
import { useBoard } from "../host/store";

type Shared = { theme: "system" | "light" | "dark"; notify: boolean };
type Preferences = Shared & { catalogue: boolean; folded: string[] };

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: "system", notify: false, catalogue: innerWidth > 900, folded: [] }), {
    name: "preferences",
  }),
);

export async function prefer(change: Partial<Shared>) {
  usePreferences.setState(change);
  await api("PATCH", "/v1/canvas/preferences", change);
}

export function followPreferences() {
  const applyTheme = () => document.documentElement.setAttribute("data-theme", usePreferences.getState().theme);
  usePreferences.subscribe(applyTheme);
  applyTheme();
  useBoard.subscribe(({ preferences }, before) => {
    if (preferences !== before.preferences) usePreferences.setState(preferences as Partial<Shared>);
  });
  // Each write stores all of them, so this tab must know what the others wrote.
  addEventListener("storage", () => usePreferences.persist.rehydrate());
}
