import { create } from "zustand";
import { useUi } from "../ui/state";

/** The id of the agent whose changes are shown. */
export const useChosen = create(() => ({ agent: "" }));

export function showChanges(agent: string) {
  useChosen.setState({ agent });
  useUi.setState({ page: "changes" });
}
