import { putArrow } from "../host/actions";
import type { Card, Options } from "../host/board";
import { arrowId, parse } from "../host/ids";
import { nameOf, useBoard } from "../host/store";
import { Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { hasPassword, OptionFields } from "../ui/OptionFields";

export const approvalWarning = (who: string) =>
  `${who} will run commands and edit files without asking you, with all of your access to this machine. Your deny rules still hold.`;

/** Asked before an arrow that approves, or one that cannot do without an option. */
export function DrawArrow({ source, card, saved = {} }: { source: string; card: Card; saved?: Options }) {
  const draft = useDraft(`draw ${arrowId(source, card.name)}`, saved, { secret: hasPassword(card.schema) });
  const name = nameOf(useBoard.getState(), source);
  const who = parse(source).kind === "agent" ? name : name.replace("New", "new");
  return (
    <FormDialog
      title={`Switch on ${card.title} for ${who}?`}
      action="Switch on"
      danger={card.approves}
      draft={draft}
      submit={(signal) => putArrow(source, card.name, draft.values, signal)}
    >
      {card.approves ? <Notice tone="warn">{approvalWarning(name)}</Notice> : <p>{card.summary}</p>}
      <OptionFields schema={card.schema} values={draft.values} onChange={draft.change} />
    </FormDialog>
  );
}
