import "@xyflow/react/dist/base.css";
import "./styles/index.css";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { watchForWaiting } from "./attention";
import { signIn } from "./host/api";
import { follow } from "./host/stream";
import { followPreferences } from "./ui/preferences";

followPreferences();

// The second half of a double click would undo the first, or land on whatever has taken the button's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target as Element).closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// An address that is pasted into this tab differs only in its fragment, so the browser would not load it.
addEventListener("hashchange", () => location.reload());

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
watchForWaiting();
signIn().then(follow);
