import { useState } from "react";
import { cardAction } from "../host/actions";
import type { Agent } from "../host/board";
import type { PlanReply } from "../host/types";
import { Button, Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { count, sentenceCase } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { toast } from "../ui/state";
import { Files } from "./Files";

type Props = { action: "undo" | "redo"; agent: Agent; turn?: number; done: () => void };
/** What the person has settled about the files in the way. */
type Settled = { turn?: number; leave?: string[]; also?: string[]; mine?: string[] };

/** Shows what would be written. The host writes only the plan whose token it gets back. */
export function PlanDialog({ action, agent, turn, done }: Props) {
  const [settled, setSettled] = useState<Settled>({});
  const [refusals, setRefusals] = useState(0); // after each, the button waits for a new plan
  const request = { agent: agent.id, turn, ...settled };
  const ask = (confirm?: string) => cardAction<PlanReply>("checkpoints", action, { ...request, confirm });
  const { data: plan, error, fresh } = useLoad(ask, JSON.stringify([request, refusals]));

  function settle(how: "leave" | "also" | "mine", path: string) {
    if (!plan) return;
    const whole = path.startsWith("/") ? path : `${plan.root}/${path}`;
    // By its number, as another turn may end while the person reads.
    setSettled({ ...settled, turn: plan.turn, [how]: [...(settled[how] ?? []), whole] });
  }

  async function write() {
    try {
      const written = await ask(plan?.token);
      if (!written.done) throw new Error("The files have changed since this was shown, so nothing was written.");
      toast(`${action === "undo" ? "Undone" : "Redone"}: ${count(written.files.length, "file")}.`);
      done();
    } catch (refusal) {
      setRefusals(refusals + 1);
      throw refusal;
    }
  }

  return (
    <FormDialog
      title={`${sentenceCase(action)} ${plan ? `turn ${plan.turn}` : "a turn"} of ${agent.name}?`}
      size="wide"
      action={`${sentenceCase(action)} it`}
      danger
      disabled={!plan || !fresh || !!error || plan.obstacles.length > 0}
      submit={write}
    >
      <Notice tone="bad">{error}</Notice>
      {settled.turn !== undefined && (
        <p className="hint">
          {settled.leave && `Left as it is: ${settled.leave.join(", ")}. `}
          {settled.also && `Taken as the agent's: ${settled.also.join(", ")}. `}
          {settled.mine && `Taken as yours: ${settled.mine.join(", ")}. `}
          <button type="button" className="link" onClick={() => setSettled({})}>
            Start over
          </button>
        </p>
      )}
      {plan && !error && (
        <>
          <p className="muted">{plan.prompt}</p>
          {plan.obstacles.map(({ path, reason, doubt }) => (
            <Notice key={`${path} ${doubt}`} tone="warn">
              <code>{path}</code> {reason}.
              {action === "undo" && (
                <div className="row wrap settle">
                  <Button small onClick={() => settle("leave", path)}>
                    Leave this file
                  </Button>
                  {doubt && (
                    <>
                      <Button small onClick={() => settle("also", path)}>
                        It was the agent's
                      </Button>
                      <Button small onClick={() => settle("mine", path)}>
                        It was mine
                      </Button>
                    </>
                  )}
                </div>
              )}
            </Notice>
          ))}
          <Notice tone="info">{plan.notes.join("\n")}</Notice>
          {!plan.files.length && !plan.obstacles.length && <p>No file has to be written.</p>}
          <Files files={plan.files} planned />
        </>
      )}
    </FormDialog>
  );
}
