import "@xyflow/react/dist/base.css";
import "./styles/index.css";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { watchForWaiting } from "./attention";
import { signIn } from "./host/api";
import { follow } from "./host/stream";
import { usePreferences } from "./ui/state";

const applyTheme = () => document.documentElement.setAttribute("data-theme", usePreferences.getState().theme);
usePreferences.subscribe(applyTheme);
applyTheme();

// An address that is pasted into this tab differs only in its fragment, so the browser would not load it.
addEventListener("hashchange", () => location.reload());

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
watchForWaiting();
signIn().then(follow);
