/** Tell a person who is looking elsewhere that an agent waits for them: in the tab's title, and by notification. */

import type { Agent, Board } from "./host/board";
import { useBoard } from "./host/store";
import { holdsUp, openItem } from "./inbox/items";
import { usePreferences } from "./ui/preferences";

const waitingAgents = (board: Board) => Object.values(board.agents).filter((agent) => agent.status === "waiting");

export function watchForWaiting() {
  useBoard.subscribe((board, before) => {
    const title = `${board.link === "away" ? "Host away · " : news(board)}plugloom`;
    if (document.title !== title) document.title = title;
    if (before.link !== "live" || !usePreferences.getState().notify || document.hasFocus()) return;
    for (const agent of waitingAgents(board)) if (before.agents[agent.id]?.status !== "waiting") notify(agent);
  });
}

function news(board: Board) {
  const items = Object.keys(board.inbox).length;
  const [first, second] = waitingAgents(board);
  if (!items) return "";
  if (!first) return `(${items}) `;
  return `(${items}) ${second ? "agents need" : `${first.name} needs`} you · `;
}

function notify(agent: Agent) {
  if (Notification.permission !== "granted") return;
  const note = new Notification(`${agent.name} needs you`, { body: `${agent.title} is waiting.`, tag: agent.id });
  note.onclick = () => {
    focus();
    openItem(useBoard.getState().agents[agent.id]?.waits_for.find(holdsUp)?.id ?? "");
  };
}
