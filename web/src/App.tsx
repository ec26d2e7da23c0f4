import { Bell, CloudOff, KeyRound, RefreshCw, X } from "lucide-react";
import { Component, Fragment, type ReactNode, useEffect, useRef, useState } from "react";
import { useBoard } from "./host/store";
import { PAGES } from "./pages";
import { shortcut } from "./shortcuts";
import { TopBar } from "./TopBar";
import { Blank, Button, Command, IconButton, Prose } from "./ui/controls";
import { usePreferences } from "./ui/preferences";
import { dismiss, undo, useUi } from "./ui/state";

export function App() {
  const link = useBoard((board) => board.link);
  const loaded = useBoard((board) => board.home !== "");
  const page = PAGES[useUi((ui) => ui.page)];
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
      <AllowNotifications />
      {page && <page.Content />}
      <Overlays />
    </Guard>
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

/** A browser allows notifications for one port, and the host may have moved to another. */
function AllowNotifications() {
  const wanted = usePreferences((preferences) => preferences.notify);
  const [asked, setAsked] = useState(false);
  if (!wanted || asked || Notification.permission !== "default") return null;
  return (
    <section className="banner" aria-label="Notifications">
      <Bell />
      <p>Notifications are on, but this browser has not allowed them at this address yet.</p>
      <Button small onClick={() => Notification.requestPermission().then(() => setAsked(true))}>
        Allow them
      </Button>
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
        {toasts.map(({ id, text, bad, undo: undoable }) => (
          <div key={id} className="toast" data-bad={bad}>
            <p>
              <Prose text={text} />
            </p>
            {undoable && (
              <Button small onClick={() => undo(id)}>
                Undo
              </Button>
            )}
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
