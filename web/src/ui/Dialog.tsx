import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button, IconButton, Notice } from "./controls";
import { useTask } from "./hooks";
import { closeDialog, openDialog } from "./state";

type Props = { title: string; size?: "full"; children: ReactNode };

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
  /** More buttons, at the foot's other end. */
  extra?: ReactNode;
  submit: () => Promise<unknown>;
};

/** Closes when `submit` succeeds. A failure is shown, and all that was typed stays. */
export function FormDialog({ action, danger, disabled, extra, submit, children, ...dialog }: FormProps) {
  const task = useTask();
  const form = useRef<HTMLFormElement>(null);
  return (
    <Dialog {...dialog}>
      <form
        ref={form}
        className="dialog-form"
        onChange={task.reset}
        onSubmit={(event) => {
          event.preventDefault();
          task.run(() => submit().then(() => form.current && closeDialog()));
        }}
      >
        <div className="dialog-body stack">{children}</div>
        <Notice tone="bad">{task.error}</Notice>
        <div className="dialog-foot">
          {extra}
          <span className="grow" />
          <Button onClick={closeDialog} data-first={danger || undefined}>
            Cancel
          </Button>
          <Button type="submit" look={danger ? "danger" : "primary"} busy={task.busy} disabled={disabled}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function confirmFirst(title: string, text: string, action: string, submit: () => Promise<unknown>) {
  openDialog(
    <FormDialog title={title} action={action} danger submit={submit}>
      <p>{text}</p>
    </FormDialog>,
  );
}
