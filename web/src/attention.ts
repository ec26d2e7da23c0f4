/** Tell a person who is looking elsewhere that an agent waits for them: in the tab's title, and by notification. */

import type { Agent } from "./host/board";
import { nodeId } from "./host/ids";
import { useBoard } from "./host/store";
import { usePreferences } from "./ui/preferences";
import { seek } from "./ui/state";

export function watchForWaiting() {
  useBoard.subscribe(({ agents, link }, before) => {
    const waiting = Object.values(agents).filter((agent) => agent.status === "waiting");
    const who = waiting.length === 1 ? `${waiting[0]?.name} needs` : "agents need";
    const news = link === "away" ? "Host away · " : waiting.length ? `(${waiting.length}) ${who} you · ` : "";
    if (document.title !== `${news}plugloom`) document.title = `${news}plugloom`;
    if (before.link !== "live" || !usePreferences.getState().notify || document.hasFocus()) return;
    for (const agent of waiting) if (before.agents[agent.id]?.status !== "waiting") notify(agent);
  });
}

function notify(agent: Agent) {
  if (Notification.permission !== "granted") return;
  const note = new Notification(`${agent.name} needs you`, { body: `${agent.title} is waiting.`, tag: agent.id });
  note.onclick = () => {
    focus();
    seek(nodeId("agent", agent.id));
  };
}
