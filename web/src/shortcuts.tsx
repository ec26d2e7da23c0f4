/** The keys that work anywhere outside a field, a dialog and a terminal. */

import { remove } from "./board/intents";
import { NewAgent } from "./dialogs/NewAgent";
import { PAGES } from "./pages";
import { isTaken } from "./ui/keys";
import { usePreferences } from "./ui/preferences";
import { openDialog, select, undo, useUi } from "./ui/state";

export function shortcut(event: KeyboardEvent) {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
}

function actionFor({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent) {
  const { selected, typing, page } = useUi.getState();
  if (isTaken(target as Element) || typing || altKey) return;
  if (ctrlKey || metaKey) return key === "z" ? () => undo() : undefined;
  const wanted = Object.keys(PAGES).find((name) => PAGES[name]?.shortcut === key);
  if (wanted) return () => useUi.setState({ page: wanted });
  if (key === "n" && page !== "inbox") return () => openDialog(<NewAgent />);
  if (page !== "board") return;
  if (key === "Escape") return () => select(null);
  if (key === "/") return findCard;
  const onNoControl = (target as Element).matches("body, .panel-head h2");
  if (["Delete", "Backspace"].includes(key) && selected && onNoControl) return () => remove(selected);
}

function findCard() {
  usePreferences.setState({ catalogue: true });
  requestAnimationFrame(() => document.getElementById("find-card")?.focus());
}
