import { ReactFlowProvider } from "@xyflow/react";
import { CloudOff, KeyRound, RefreshCw, X } from "lucide-react";
import { Component, Fragment, type ReactNode, useEffect, useRef } from "react";
import { Board } from "./board/Board";
import { remove } from "./board/intents";
import { Welcome } from "./board/Welcome";
import { Catalogue } from "./catalogue/Catalogue";
import { NewAgent } from "./dialogs/NewAgent";
import { useBoard } from "./host/store";
import { Inspector } from "./inspector/Inspector";
import { TopBar } from "./TopBar";
import { EnlargedTerminal } from "./terminal/TerminalBox";
import { Blank, Button, Command, IconButton, Prose } from "./ui/controls";
import { dismiss, openDialog, select, usePreferences, useUi } from "./ui/state";

export function App() {
  const link = useBoard((board) => board.link);
  const loaded = useBoard((board) => board.home !== "");
  useEffect(() => {
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, []);
  if (link === "connecting") return null;
  if (link === "locked" || !loaded) return <Door locked={link === "locked"} />;
  return (
    <Guard>
      <TopBar />
      <Banner />
      <Workspace away={link === "away"} />
      <Overlays />
    </Guard>
  );
}

function shortcut(event: KeyboardEvent) {
  const typing = (event.target as Element).closest("input:not([type=checkbox]), textarea, select, [contenteditable]");
  const covered = document.querySelector("dialog[open], .menu:popover-open, .enlarged");
  if (typing || covered || event.ctrlKey || event.metaKey || event.altKey) return;
  const { selected } = useUi.getState();
  const onNoControl = (event.target as Element).matches("body, .panel-head h2");
  if (event.key === "Escape") select(null);
  else if (["Delete", "Backspace"].includes(event.key) && selected && onNoControl) remove(selected);
  else if (event.key === "n") openDialog(<NewAgent />);
  else if (event.key === "/") {
    usePreferences.setState({ catalogue: true });
    requestAnimationFrame(() => document.getElementById("find-card")?.focus());
  } else return;
  event.preventDefault();
}

function Workspace({ away }: { away: boolean }) {
  const catalogue = usePreferences((preferences) => preferences.catalogue);
  const enlarged = useUi((ui) => ui.enlarged);
  return (
    <div className="workspace" data-away={away}>
      <div className="panes" inert={!!enlarged}>
        {catalogue && <Catalogue />}
        <div className="stage">
          <Welcome />
          <ReactFlowProvider>
            <Board />
          </ReactFlowProvider>
        </div>
        <Inspector />
      </div>
      {enlarged && <EnlargedTerminal agent={enlarged} />}
    </div>
  );
}

function Banner() {
  const away = useBoard((board) => board.link === "away");
  const outdated = useBoard((board) => board.outdated);
  if (!away && !outdated) return null;
  return (
    <section className="banner" aria-label="The host" aria-live="polite">
      {away ? <CloudOff /> : <RefreshCw />}
      {away ? (
        <p>
          <b>The host is away.</b> Your agents carry on, and this page reconnects by itself. If you stopped the host,{" "}
          <code>plugloom open</code> starts it.
        </p>
      ) : (
        <>
          <p>plugloom has been upgraded, and this page is from before.</p>
          <Button small onClick={() => location.reload()}>
            Reload
          </Button>
        </>
      )}
    </section>
  );
}

function Overlays() {
  const dialogs = useUi((ui) => ui.dialogs);
  const toasts = useUi((ui) => ui.toasts);
  const tray = useRef<HTMLDivElement>(null);
  // Showing it again puts it above any dialog.
  useEffect(() => {
    if (toasts.length) tray.current?.hidePopover();
    tray.current?.showPopover();
  }, [toasts]);
  return (
    <>
      {dialogs.map((dialog, depth) => (
        <Fragment key={depth}>{dialog}</Fragment>
      ))}
      <div ref={tray} popover="manual" className="toasts" role="status">
        {toasts.map(({ id, text, bad }) => (
          <div key={id} className="toast" data-bad={bad}>
            <p>
              <Prose text={text} />
            </p>
            <IconButton icon={X} label="Dismiss" onClick={() => dismiss(id)} />
          </div>
        ))}
      </div>
    </>
  );
}

function Door({ locked }: { locked: boolean }) {
  return (
    <main className="door">
      <h1 className="brand">plugloom</h1>
      <Blank icon={locked ? KeyRound : CloudOff} title={locked ? "This tab needs your token" : "The host is away"}>
        {locked ? "It keeps other pages and people away from your agents." : "This page reconnects by itself."} Run this
        in a terminal to open the board:
      </Blank>
      <Command text="plugloom open" />
    </main>
  );
}

/** A fault in drawing would otherwise leave a blank page. */
class Guard extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });
  render() {
    if (!this.state.error) return this.props.children;
    return (
      <main className="door">
        <h1 className="brand">plugloom</h1>
        <Blank icon={RefreshCw} title="The page has stopped">
          Your agents are not affected. {this.state.error.message}
        </Blank>
        <Button onClick={() => location.reload()}>Reload</Button>
      </main>
    );
  }
}
