import { useState } from "react";
import { putArrow } from "../host/actions";
import type { Card, Options } from "../host/board";
import { parse } from "../host/ids";
import { nameOf, useBoard } from "../host/store";
import { Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { OptionFields } from "../ui/OptionFields";

export const approvalWarning = (who: string) =>
  `${who} will run commands and edit files without asking you, with all of your access to this machine. Your deny rules still hold.`;

/** Asked before an arrow that approves, or one that cannot do without an option. */
export function DrawArrow({ source, card }: { source: string; card: Card }) {
  const [options, setOptions] = useState<Options>({});
  const name = nameOf(useBoard.getState(), source);
  const who = parse(source).kind === "agent" ? name : name.replace("New", "new");
  return (
    <FormDialog
      title={`Switch on ${card.title} for ${who}?`}
      action="Switch on"
      danger={card.approves}
      submit={() => putArrow(source, card.name, options)}
    >
      {card.approves ? <Notice tone="warn">{approvalWarning(name)}</Notice> : <p>{card.summary}</p>}
      <OptionFields schema={card.schema} values={options} onChange={(edit) => setOptions({ ...options, ...edit })} />
    </FormDialog>
  );
}
