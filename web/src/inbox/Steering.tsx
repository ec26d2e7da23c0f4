import { CirclePause, MessageSquare } from "lucide-react";
import { interrupt, say } from "../host/actions";
import type { Agent } from "../host/board";
import { Button } from "../ui/controls";
import { confirmFirst, FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { TextField } from "../ui/fields";
import { count } from "../ui/format";
import { openDialog, toast } from "../ui/state";

/** The buttons that act on a running agent from outside its terminal. */
export function Steering({ agent }: { agent: Agent }) {
  const stop = () =>
    confirmFirst(`Interrupt ${agent.name}?`, "Its turn stops, as with Esc in its terminal.", "Interrupt it", () =>
      interrupt(agent.id),
    );
  return (
    <>
      <Button small icon={MessageSquare} onClick={() => openDialog(<Say agent={agent} />)}>
        Send a prompt
      </Button>
      {["working", "waiting"].includes(agent.status) && (
        <Button small icon={CirclePause} onClick={stop}>
          Interrupt
        </Button>
      )}
      {agent.prompts_waiting > 0 && <span className="hint">{count(agent.prompts_waiting, "prompt")} queued</span>}
    </>
  );
}

function Say({ agent }: { agent: Agent }) {
  const draft = useDraft(`say ${agent.id}`, { text: "" }, { secret: true });
  async function send() {
    const { sent } = await say(agent.id, draft.values.text);
    toast(sent ? `Sent to ${agent.name}.` : `${agent.name} is busy, and gets it when its turn ends.`);
  }
  return (
    <FormDialog title={`Send ${agent.name} a prompt`} action="Send" draft={draft} submit={send}>
      <TextField
        label="Prompt"
        name="text"
        hint="Enter sends it, and Shift+Enter starts a new line."
        rows={5}
        required
        data-first
        value={draft.values.text}
        onChange={(text) => draft.change({ text })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
    </FormDialog>
  );
}
