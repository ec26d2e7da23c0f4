import { Bug, ChevronDown, CircleHelp, Hand, Lightbulb, PanelLeft, Plus, Settings } from "lucide-react";
import { type MouseEvent, useRef, useState } from "react";
import { useShallow } from "zustand/shallow";
import { Feedback } from "./dialogs/Feedback";
import { NewAgent } from "./dialogs/NewAgent";
import type { Status } from "./host/board";
import { nodeId } from "./host/ids";
import { useBoard } from "./host/store";
import { PAGES, type Page } from "./pages";
import { openSettings } from "./settings/Settings";
import { Button, IconButton } from "./ui/controls";
import { count } from "./ui/format";
import { StatusPill } from "./ui/marks";
import { usePreferences } from "./ui/preferences";
import { openDialog, seek, useUi } from "./ui/state";

const URGENCY: Status[] = ["waiting", "working", "running", "idle", "ended"];
const KEYS = {
  "B, I, C": "Board, inbox, changes",
  "J, K": "Next, previous in the inbox",
  N: "New agent",
  "/": "Find a card",
  Tab: "Next card or arrow",
  Enter: "Open it, with its switches",
  "Space, then arrow keys": "Move it",
  Delete: "Switch an arrow off",
  "Ctrl+Z": "Undo that",
  Esc: "Close",
  F6: "Leave a terminal",
};

const closeMenu = (event: MouseEvent) => event.currentTarget.closest<HTMLElement>("[popover]")?.hidePopover();

export function TopBar() {
  const catalogue = usePreferences((preferences) => preferences.catalogue);
  return (
    <header className="top-bar">
      <h1 className="brand">plugloom</h1>
      <IconButton
        icon={PanelLeft}
        label="Catalogue"
        aria-pressed={catalogue}
        onClick={() => usePreferences.setState({ catalogue: !catalogue })}
      />
      <nav className="pages" aria-label="Pages">
        {Object.entries(PAGES).map(([key, page]) => (
          <PageButton key={key} page={key} {...page} />
        ))}
      </nav>
      <AgentsMenu />
      <Waiting />
      <span className="grow" />
      <HelpMenu />
      <IconButton icon={Settings} label="Settings" onClick={() => openSettings("general")} />
      <Button look="primary" icon={Plus} onClick={() => openDialog(<NewAgent />)}>
        New agent
      </Button>
    </header>
  );
}

function PageButton({ page, title, icon, useCount }: Page & { page: string }) {
  const current = useUi((ui) => ui.page === page);
  const waiting = useCount();
  return (
    <Button look="quiet" icon={icon} aria-current={current && "page"} onClick={() => useUi.setState({ page })}>
      {title}
      {waiting > 0 && <span className="badge">{waiting}</span>}
    </Button>
  );
}

function AgentsMenu() {
  const [open, setOpen] = useState(false);
  const statuses = useBoard(useShallow((board) => Object.values(board.agents).map((agent) => agent.status)));
  const running = statuses.filter((status) => status !== "ended").length;
  const working = statuses.filter((status) => status === "working").length;
  if (!statuses.length) return null;
  return (
    <>
      <Button look="quiet" popoverTarget="agents-menu">
        {count(running, "agent")}
        {working > 0 && <span className="muted">{working} working</span>}
        <ChevronDown />
      </Button>
      <div id="agents-menu" className="menu" popover="auto" onToggle={(event) => setOpen(event.newState === "open")}>
        {open && <AgentList />}
      </div>
    </>
  );
}

function AgentList() {
  const agents = useBoard((board) => board.agents);
  // Sorted once, so that no row moves from under the pointer.
  const [order] = useState(() =>
    Object.values(agents).sort(
      (a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status) || a.name.localeCompare(b.name),
    ),
  );
  return order
    .flatMap(({ id }) => agents[id] ?? [])
    .map((agent) => (
      <button
        key={agent.id}
        type="button"
        onClick={(event) => {
          closeMenu(event);
          seek(nodeId("agent", agent.id));
        }}
      >
        <span className="cut grow">{agent.name}</span>
        <StatusPill status={agent.status} />
      </button>
    ));
}

/** Each press goes to the next agent that waits. */
function Waiting() {
  const waiting = useBoard(
    useShallow(({ agents }) => Object.keys(agents).filter((id) => agents[id]?.status === "waiting")),
  );
  const presses = useRef(0);
  const next = () => seek(nodeId("agent", waiting[presses.current++ % waiting.length] ?? ""));
  return (
    <span role="status">
      {waiting.length > 0 && (
        <button type="button" className="waiting-button" data-repeats onClick={next}>
          <Hand />
          {waiting.length} {waiting.length === 1 ? "needs" : "need"} you
        </button>
      )}
    </span>
  );
}

function HelpMenu() {
  const report = (kind: "idea" | "problem") => (event: MouseEvent) => {
    closeMenu(event);
    openDialog(<Feedback kind={kind} />);
  };
  return (
    <>
      <IconButton icon={CircleHelp} label="Help and feedback" popoverTarget="help-menu" />
      <div id="help-menu" className="menu" popover="auto">
        <button type="button" onClick={report("idea")}>
          <Lightbulb /> Suggest an idea
        </button>
        <button type="button" onClick={report("problem")}>
          <Bug /> Report a problem
        </button>
        <dl className="keys">
          {Object.entries(KEYS).map(([key, meaning]) => (
            <div key={key}>
              <dt>{meaning}</dt>
              <dd>
                <kbd>{key}</kbd>
              </dd>
            </div>
          ))}
        </dl>
      </div>
    </>
  );
}
