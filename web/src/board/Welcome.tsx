import { Plus } from "lucide-react";
import { NewAgent } from "../dialogs/NewAgent";
import { useBoard } from "../host/store";
import { Button, Command } from "../ui/controls";
import { openDialog } from "../ui/state";

export function Welcome() {
  if (useBoard((board) => Object.keys(board.agents).length > 0)) return null;
  return (
    <section className="welcome" aria-labelledby="welcome">
      <h2 id="welcome">No agents yet</h2>
      <p>
        Start a coding agent through plugloom, and it appears here. Draw an arrow from it to a card, and its very next
        step behaves differently.
      </p>
      <div className="row">
        <Button look="primary" icon={Plus} onClick={() => openDialog(<NewAgent />)}>
          Start an agent
        </Button>
        <span className="muted">or, in a terminal</span>
        <Command text="plugloom claude" />
      </div>
    </section>
  );
}
