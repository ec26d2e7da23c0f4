import { type KeyboardEvent, type ReactNode, useId } from "react";
import type { ChoiceProps } from "./fields";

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
