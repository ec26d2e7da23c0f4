import { CircleCheck, CircleMinus } from "lucide-react";
import { useState } from "react";
import { Section } from "../../inspector/parts";
import { Notice } from "../../ui/controls";
import { SelectField, TextField } from "../../ui/fields";
import { useLoad } from "../../ui/hooks";
import { rulesAction } from "./drafts";

type Verdict = { name: string; matches: boolean; why_not: string; blocks: boolean; message: string };

/** Each kind of sample: its title, what is typed, an example of it, and the sample that it makes. */
const KINDS = {
  bash: ["A shell command", "Command", "git push --force", (command: string) => ({ tool: "Bash", args: { command } })],
  edit: ["An edit", "Path", "/app/Cargo.toml", (file_path: string) => ({ tool: "Edit", args: { file_path } })],
  prompt: ["A prompt", "Prompt", "Cut a release", (prompt: string) => ({ prompt })],
  answer: ["The end of a turn", "Answer", "All done.", (answer: string) => ({ answer })],
  json: ["Any call, as JSON", "Call", '{"tool": "Read", "args": {"file_path": "/app/.env"}}', JSON.parse],
} as const;
type Kind = keyof typeof KINDS;

const STATUSES = { success: "Success", error: "Error", pending: "Pending" };

export function TryIt({ text, path }: { text: string; path: string }) {
  const [kind, setKind] = useState<Kind>("bash");
  const [typed, setTyped] = useState<Partial<Record<Kind, string>>>({});
  const [outcome, setOutcome] = useState({ status: "success", result: "" });
  const [, label, example, make] = KINDS[kind];
  const [value, isCall] = [typed[kind] ?? example, kind === "bash" || kind === "edit"];
  const { data, error } = useLoad(
    async () =>
      rulesAction<Verdict[]>("try_sample", { text, path, sample: { ...make(value), ...(isCall && outcome) } }),
    JSON.stringify([text, kind, value, outcome]),
    { delay: 200 },
  );
  const titles = Object.fromEntries(Object.entries(KINDS).map(([key, [title]]) => [key, title])) as Record<
    Kind,
    string
  >;
  return (
    <Section title="Try it">
      <SelectField label="Sample" choices={titles} value={kind} onChange={setKind} />
      <TextField
        label={label}
        className="mono"
        rows={kind === "json" ? 4 : undefined}
        value={value}
        onChange={(value) => setTyped({ ...typed, [kind]: value })}
      />
      {isCall && (
        <div className="columns narrow-first">
          <SelectField
            label="Status"
            choices={STATUSES as Record<string, string>}
            value={outcome.status}
            onChange={(status) => setOutcome({ ...outcome, status })}
          />
          <TextField label="Output" value={outcome.result} onChange={(result) => setOutcome({ ...outcome, result })} />
        </div>
      )}
      <Notice tone="bad">{error}</Notice>
      {data?.length === 0 && <p className="hint">Add a rule to see whether it matches.</p>}
      <ul className="verdicts" aria-label="Which rules match">
        {data
          ?.toSorted((a, b) => Number(b.matches) - Number(a.matches))
          .map(({ name, matches, blocks, message, why_not }, index) => (
            <li key={index} data-matches={matches}>
              {matches ? <CircleCheck /> : <CircleMinus />}
              <div className="titles">
                <p>
                  <b>{name}</b> {matches ? (blocks ? "matches, and blocks" : "matches") : "does not match"}
                </p>
                <span>{matches ? message : why_not}</span>
              </div>
            </li>
          ))}
      </ul>
    </Section>
  );
}
