/** Labelled inputs. */

import { type ComponentProps, type ReactNode, useId } from "react";
import { Prose } from "./controls";
import { useFault } from "./Form";

type SwitchProps = Omit<ComponentProps<"button">, "onChange"> & { on: boolean; onChange: (on: boolean) => void };

export function Switch({ on, onChange, ...rest }: SwitchProps) {
  return (
    <button type="button" role="switch" className="switch" aria-checked={on} onClick={() => onChange(!on)} {...rest} />
  );
}

type FieldProps = {
  label: string;
  /** What the host calls it. */
  name?: string;
  hint?: ReactNode;
  /** What is wrong with it, where that is known before the form is sent. */
  error?: string;
  /** The control stands beside its label. */
  inline?: boolean;
  children: (control: { id: string; name: string; "aria-describedby": string; "aria-invalid": boolean }) => ReactNode;
};

export function Field({ label, name = label, hint, error, inline, children }: FieldProps) {
  const id = useId();
  const fault = useFault(name) ?? error;
  return (
    <div className="field" data-inline={inline}>
      <label htmlFor={id}>{label}</label>
      {children({ id, name, "aria-describedby": `${id}-fault ${id}-hint`, "aria-invalid": !!fault })}
      {fault && (
        <p className="hint fault" id={`${id}-fault`} role="alert">
          <Prose text={fault} />
        </p>
      )}
      {hint && hint !== fault && (
        <p className="hint" id={`${id}-hint`}>
          {typeof hint === "string" ? <Prose text={hint} /> : hint}
        </p>
      )}
    </div>
  );
}

type TextFieldProps = Omit<ComponentProps<"input">, "onChange"> & {
  label: string;
  hint?: ReactNode;
  error?: string;
  value: string;
  onChange: (value: string) => void;
  /** Makes it a box of several lines. */
  rows?: number;
  suggestions?: string[];
};

export function TextField({ label, name, hint, error, onChange, rows, suggestions, ...rest }: TextFieldProps) {
  const shared = {
    autoComplete: "off",
    spellCheck: false,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    <Field label={label} name={name} hint={hint} error={error}>
      {(control) =>
        rows ? (
          <textarea rows={rows} {...control} {...shared} {...(rest as ComponentProps<"textarea">)} />
        ) : (
          <>
            <input list={suggestions && `${control.id}-list`} {...control} {...shared} {...rest} />
            {suggestions && (
              <datalist id={`${control.id}-list`}>
                {suggestions.map((value) => (
                  <option key={value} value={value} />
                ))}
              </datalist>
            )}
          </>
        )
      }
    </Field>
  );
}

export type ChoiceProps<T extends string> = {
  label: string;
  choices: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
};

export function SelectField<T extends string>({
  label,
  name,
  hint,
  choices,
  value,
  onChange,
}: ChoiceProps<T> & { name?: string; hint?: ReactNode }) {
  return (
    <Field label={label} name={name} hint={hint}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value as T)}>
          {Object.entries<string>(choices).map(([key, text]) => (
            <option key={key} value={key}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Segments<T extends string>({ label, choices, value, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {Object.entries<string>(choices).map(([key, text]) => (
        <label key={key}>
          <input type="radio" name={name} checked={key === value} onChange={() => onChange(key as T)} />
          {text}
        </label>
      ))}
    </div>
  );
}

type ChecksProps = Omit<ChoiceProps<string>, "value" | "onChange"> & {
  hint?: string;
  value: string[];
  onChange: (value: string[]) => void;
};

export function Checks({ label, hint, choices, value, onChange }: ChecksProps) {
  const toggle = (key: string) => onChange(value.includes(key) ? value.filter((one) => one !== key) : [...value, key]);
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div className="checks">
        {Object.entries(choices).map(([key, text]) => (
          <label key={key}>
            <input type="checkbox" checked={value.includes(key)} onChange={() => toggle(key)} />
            {text}
          </label>
        ))}
      </div>
      {hint && <p className="hint">{hint}</p>}
    </fieldset>
  );
}
