/** A form whose failure is shown at the field that it is about, until that is changed. */

import { type ComponentProps, createContext, use, useLayoutEffect, useRef, useState } from "react";
import { Refusal } from "../host/api";
import { Notice } from "./controls";
import type { Task } from "./hooks";

/** `field` is set only if the form has such a field. */
const Fault = createContext<{ message?: string; field?: string }>({});

type Props = Omit<ComponentProps<"form">, "onSubmit"> & {
  task: Task;
  submit: (signal: AbortSignal) => Promise<unknown>;
};

export function Form({ task, submit, children, ...rest }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const [field, setField] = useState<string>();
  useLayoutEffect(() => {
    const inputs = form.current?.querySelectorAll<HTMLInputElement>("[name]") ?? [];
    const input = [...inputs].find(({ name }) => name === task.failure?.field);
    setField(input?.name);
    input?.closest("details")?.setAttribute("open", "");
    input?.focus();
  }, [task.failure]);

  async function send(signal: AbortSignal) {
    const required = form.current?.querySelectorAll<HTMLInputElement>("[required]") ?? [];
    const empty = [...required].find((input) => !input.value.trim());
    if (empty) throw new Refusal("Fill this in.", 0, empty.name);
    await submit(signal);
  }

  return (
    <form
      ref={form}
      noValidate
      onChange={task.reset}
      onSubmit={(event) => {
        event.preventDefault();
        task.run(send);
      }}
      {...rest}
    >
      <Fault value={{ message: task.error, field }}>{children}</Fault>
    </form>
  );
}

/** The failure, if it is about this field. The host may put the field's name first, which the label already gives. */
export function useFault(name?: string) {
  const { message, field } = use(Fault);
  if (!name || name !== field || !message) return undefined;
  const [before = "", ...after] = message.split(`${name}: `);
  const text = after.length && /^(\S+: )?$/.test(before) ? after.join(`${name}: `) : message;
  return text.replace(/^it /, "It ");
}

/** The failure, if it is about no field. */
export function FormFault() {
  const { message, field } = use(Fault);
  return <Notice tone="bad">{!field && message}</Notice>;
}
