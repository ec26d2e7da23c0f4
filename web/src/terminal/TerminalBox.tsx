import { useReactFlow } from "@xyflow/react";
import { ChevronDown, ChevronRight, Maximize2, Minimize2 } from "lucide-react";
import { memo, Suspense } from "react";
import { OWN_INPUT } from "../board/parts";
import { nodeId } from "../host/ids";
import { useBoard } from "../host/store";
import { Button, Command, IconButton } from "../ui/controls";
import { usePreferences } from "../ui/preferences";
import { seek, useUi } from "../ui/state";
import { Screen } from "./Screen";

/** How long a terminal has to appear and take the keyboard. Meanwhile, no key is read as a shortcut. */
const HANDOVER_MS = 10_000;

/** Bring an agent into view, and give its terminal the keyboard. */
export function goToTerminal(agent: string) {
  usePreferences.setState(({ folded }) => ({ folded: folded.filter((id) => id !== agent) }));
  useUi.setState({ typing: agent, selected: null });
  seek(nodeId("agent", agent));
  setTimeout(() => useUi.getState().typing === agent && useUi.setState({ typing: null }), HANDOVER_MS);
}

/** An agent's terminal, on its card. */
export const TerminalBox = memo(function TerminalBox({ agent, name }: { agent: string; name: string }) {
  const folded = usePreferences((preferences) => preferences.folded.includes(agent));
  const enlarged = useUi((ui) => ui.enlarged === agent);
  const flow = useReactFlow();
  // Only at its true size is it easy to read, and does the pointer land on the right cell.
  const comeClose = () => Math.abs(flow.getZoom() - 1) > 0.01 && seek(nodeId("agent", agent));
  function toggle() {
    const others = usePreferences.getState().folded.filter((id) => id !== agent && useBoard.getState().agents[id]);
    usePreferences.setState({ folded: folded ? others : [...others, agent] });
  }
  return (
    <div {...OWN_INPUT} className="terminal-box nodrag nokey" data-folded={folded}>
      <div className="terminal-bar">
        <Button look="quiet" small icon={folded ? ChevronRight : ChevronDown} aria-expanded={!folded} onClick={toggle}>
          Terminal
        </Button>
        <span className="grow hint">
          <kbd>F6</kbd> leaves it
        </span>
        <IconButton
          icon={Maximize2}
          label="Enlarge the terminal"
          onClick={() => useUi.setState({ enlarged: agent, typing: agent })}
        />
      </div>
      {!folded && (
        <div className="terminal-frame nowheel nopan" onPointerUp={comeClose}>
          <Suspense>{!enlarged && <Screen agent={agent} name={name} fontSize={12} />}</Suspense>
        </div>
      )}
    </div>
  );
});

/** The terminal over the whole board. It is no dialog, because Escape belongs to the CLI. */
export function EnlargedTerminal({ agent }: { agent: string }) {
  const name = useBoard((board) => board.agents[agent]?.name ?? "");
  return (
    <section className="terminal-box enlarged" aria-label={`Terminal of ${name}`}>
      <div className="terminal-bar">
        <h2>{name}</h2>
        <span className="grow hint">
          <kbd>F6</kbd> leaves it
        </span>
        <Command text={`plugloom attach ${name}`} />
        <Button small icon={Minimize2} onClick={() => useUi.setState({ enlarged: null })}>
          Back to the board
        </Button>
      </div>
      <div className="terminal-frame">
        <Suspense>
          <Screen agent={agent} name={name} fontSize={14} />
        </Suspense>
      </div>
    </section>
  );
}
