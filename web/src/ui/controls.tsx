/** The small parts that every screen is made of. */

import {
  Check,
  CircleAlert,
  CircleCheck,
  Copy,
  Info,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { attempt } from "./state";

type ButtonProps = ComponentProps<"button"> & {
  look?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  busy?: boolean;
  small?: boolean;
};

export function Button({ look, icon: Icon, busy, small, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className="button" data-look={look} data-small={small} aria-busy={busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

type SwitchProps = Omit<ComponentProps<"button">, "onChange"> & { on: boolean; onChange: (on: boolean) => void };

export function Switch({ on, onChange, ...rest }: SwitchProps) {
  return (
    <button type="button" role="switch" className="switch" aria-checked={on} onClick={() => onChange(!on)} {...rest} />
  );
}

type FieldProps = {
  label: string;
  hint?: ReactNode;
  /** The control stands beside its label. */
  inline?: boolean;
  children: (control: { id: string; "aria-describedby"?: string }) => ReactNode;
};

export function Field({ label, hint, inline, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field" data-inline={inline}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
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
  value: string;
  onChange: (value: string) => void;
  /** Makes it a box of several lines. */
  rows?: number;
  suggestions?: string[];
};

export function TextField({ label, hint, onChange, rows, suggestions, ...rest }: TextFieldProps) {
  const shared = {
    autoComplete: "off",
    spellCheck: false,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    <Field label={label} hint={hint}>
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

type ChoiceProps<T extends string> = {
  label: string;
  choices: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
};

export function SelectField<T extends string>({
  label,
  hint,
  choices,
  value,
  onChange,
}: ChoiceProps<T> & { hint?: ReactNode }) {
  return (
    <Field label={label} hint={hint}>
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

export function Tabs<T extends string>({
  label,
  choices,
  value,
  onChange,
  children,
}: ChoiceProps<T> & { children: ReactNode }) {
  const id = useId();
  const keys = Object.keys(choices) as T[];
  function step(event: KeyboardEvent) {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const next = by && keys.at((keys.indexOf(value) + by) % keys.length);
    if (!next) return;
    onChange(next);
    document.getElementById(id + next)?.focus();
  }
  return (
    <>
      <div className="tabs" role="tablist" aria-label={label} onKeyDown={step}>
        {keys.map((key) => (
          <button
            key={key}
            id={id + key}
            type="button"
            role="tab"
            aria-selected={key === value}
            tabIndex={key === value ? 0 : -1}
            onClick={() => onChange(key)}
          >
            {choices[key]}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="tab-panel" role="tabpanel" aria-labelledby={id + value} tabIndex={0}>
        {children}
      </div>
    </>
  );
}

const NOTICE_ICONS = { bad: CircleAlert, warn: TriangleAlert, good: CircleCheck, info: Info };

/** Draws nothing without children, so an empty error can be passed as it is. */
export function Notice({ tone, children }: { tone: keyof typeof NOTICE_ICONS; children: ReactNode }) {
  const Icon = NOTICE_ICONS[tone];
  if (!children) return null;
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{typeof children === "string" ? <Prose text={children} /> : children}</div>
    </div>
  );
}

export function Blank({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children: ReactNode }) {
  return (
    <div className="blank">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** The host's sentences put commands between backticks. Nothing else in them is markup. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}

export function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <div className="command">
      <code>{text}</code>
      <IconButton
        icon={copied ? Check : Copy}
        label={copied ? "Copied" : "Copy the command"}
        onClick={() => attempt(copy())}
      />
    </div>
  );
}
