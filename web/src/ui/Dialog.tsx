import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button, IconButton } from "./controls";
import type { Draft } from "./drafts";
import { Form, FormFault } from "./Form";
import { type Task, useTask } from "./hooks";
import { closeDialog, openDialog } from "./state";

type Props = { title: string; size?: "wide" | "full"; children: ReactNode };

export function Dialog({ title, size, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    (element?.querySelector<HTMLElement>("[data-first]") ?? element?.querySelector<HTMLElement>("form input"))?.focus();
    return () => element?.close(); // gives the focus back
  }, []);
  return (
    <dialog
      ref={dialog}
      data-size={size}
      aria-labelledby={id}
      onCancel={(event) => {
        event.preventDefault();
        closeDialog();
      }}
    >
      <div className="dialog-head">
        <h2 id={id}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
      </div>
      {children}
    </dialog>
  );
}

type FormProps = Props & {
  action: string;
  danger?: boolean;
  disabled?: boolean;
  draft?: Draft;
  /** For a form with a second button whose failures belong to the same fields. */
  task?: Task;
  /** What must stay in view, however low the window is. */
  pinned?: ReactNode;
  /** More buttons, at the foot's other end. */
  extra?: ReactNode;
  submit: (signal: AbortSignal) => Promise<unknown>;
};

/** Closes when `submit` succeeds. Closing it earlier aborts the signal, and keeps the draft for the next time. */
export function FormDialog(props: FormProps) {
  const ownTask = useTask();
  const { action, danger, disabled, draft, task = ownTask, pinned, extra, submit, children, ...dialog } = props;
  async function finish(signal: AbortSignal) {
    await submit(signal);
    draft?.clear();
    if (!signal.aborted) closeDialog();
  }
  return (
    <Dialog {...dialog}>
      <Form className="dialog-form" task={task} submit={finish}>
        <div className="dialog-body stack">
          {draft?.restored && (
            <p className="hint">
              This is what you typed earlier.
              <button type="button" className="link" onClick={draft.clear}>
                Start over
              </button>
            </p>
          )}
          {children}
        </div>
        {pinned}
        <FormFault />
        <div className="dialog-foot">
          {extra}
          <span className="grow" />
          <Button onClick={closeDialog} data-first={danger || undefined}>
            Cancel
          </Button>
          <Button type="submit" look={danger ? "danger" : "primary"} busy={task.busy && !disabled} disabled={disabled}>
            {action}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

export function confirmFirst(title: string, text: string, action: string, submit: FormProps["submit"]) {
  openDialog(
    <FormDialog title={title} action={action} danger submit={submit}>
      <p>{text}</p>
    </FormDialog>,
  );
}
