import { useId } from "react";
import type { QuestionReply } from "../host/types";

export type Pick = { labels: string[]; own: string };
export const NO_PICK: Pick = { labels: [], own: "" };

export const wordsOf = ({ labels, own }: Pick) => [...labels, own.trim()].filter(Boolean);

type Props = { question: QuestionReply; pick: Pick; disabled: boolean; onChange: (pick: Pick) => void };

/** One of the model's questions. Where it takes one answer, an option and the person's own words replace each other. */
export function Question({ question: { text, options, several }, pick, disabled, onChange }: Props) {
  const name = useId();
  function toggle(label: string) {
    if (!several) return onChange({ labels: [label], own: "" });
    const others = pick.labels.filter((one) => one !== label);
    onChange({ ...pick, labels: pick.labels.includes(label) ? others : [...others, label] });
  }
  return (
    <fieldset className="field question" disabled={disabled}>
      <legend>{text}</legend>
      {options.map(({ label, description }, index) => (
        <label key={index}>
          <input
            type={several ? "checkbox" : "radio"}
            name={name}
            checked={pick.labels.includes(label)}
            onChange={() => toggle(label)}
          />
          <span className="titles">
            {label}
            <span>{description}</span>
          </span>
        </label>
      ))}
      <input
        aria-label="In your own words"
        placeholder="In your own words"
        value={pick.own}
        onChange={({ target }) => onChange({ labels: several ? pick.labels : [], own: target.value })}
      />
    </fieldset>
  );
}
