import { CircleCheck, CircleMinus } from "lucide-react";
import { Section } from "../../inspector/parts";
import { Notice } from "../../ui/controls";
import { useDraft } from "../../ui/drafts";
import { SelectField, TextField } from "../../ui/fields";
import { useLoad } from "../../ui/hooks";
import { rulesAction } from "./drafts";

type Verdict = { name: string; matches: boolean; why_not: string; blocks: boolean; asks: boolean; message: string };

/** Each kind of sample: its title, what is typed, an example of it, and the sample that it makes. */
const KINDS = {
  bash: ["A shell command", "Command", "git push --force", (command: string) => ({ tool: "Bash", args: { command } })],
  edit: [
    "An edit",
    "Path",
    "/app/Cargo.toml",
    (file_path: string, new_string: string) => ({ tool: "Edit", args: { file_path, new_string } }),
  ],
  write: [
    "A new file",
    "Path",
    "/app/main.py",
    (file_path: string, content: string) => ({ tool: "Write", args: { file_path, content } }),
  ],
  prompt: ["A prompt", "Prompt", "Cut a release", (prompt: string) => ({ prompt })],
  answer: ["The end of a turn", "Answer", "All done.", (answer: string) => ({ answer })],
  json: ["Any call, as JSON", "Call", '{"tool": "Read", "args": {"file_path": "/app/.env"}}', readCall],
} as const;
type Kind = keyof typeof KINDS;
type Sample = Partial<Record<Kind, string>> & { kind: Kind; written: string; status: string; result: string };

const STATUSES = { success: "Success", error: "Error", pending: "Pending" };

function readCall(text: string) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`The call is not valid JSON. ${(error as Error).message}`);
  }
}

export function TryIt({ text, path }: { text: string; path: string }) {
  const { values, change } = useDraft<Sample>("sample", { kind: "bash", written: "", status: "success", result: "" });
  const { kind, written, status, result } = values;
  const [, label, example, make] = KINDS[kind];
  const value = values[kind] ?? example;
  const writes = kind === "edit" || kind === "write";
  const isCall = writes || kind === "bash";
  const { data, error } = useLoad(
    async () => {
      const sample = { ...make(value, written), ...(isCall && { status, result }) };
      return rulesAction<Verdict[]>("try_sample", { text, path, sample });
    },
    JSON.stringify([text, values]),
    { delay: 200 },
  );
  const titles = Object.fromEntries(Object.entries(KINDS).map(([key, [title]]) => [key, title])) as Record<
    Kind,
    string
  >;
  return (
    <Section title="Try it">
      <SelectField label="Sample" choices={titles} value={kind} onChange={(kind) => change({ kind })} />
      <TextField
        label={label}
        className="mono"
        rows={kind === "json" ? 4 : undefined}
        value={value}
        onChange={(value) => change({ [kind]: value })}
      />
      {writes && (
        <TextField
          label="Text that it writes"
          className="mono"
          rows={3}
          value={written}
          onChange={(written) => change({ written })}
        />
      )}
      {isCall && (
        <div className="columns narrow-first">
          <SelectField
            label="Status"
            choices={STATUSES as Record<string, string>}
            value={status}
            onChange={(status) => change({ status })}
          />
          <TextField label="Output" value={result} onChange={(result) => change({ result })} />
        </div>
      )}
      <Notice tone="bad">{error}</Notice>
      {data?.length === 0 && <p className="hint">Add a rule to see whether it matches.</p>}
      <ul className="verdicts" aria-label="Which rules match">
        {data
          ?.toSorted((a, b) => Number(b.matches) - Number(a.matches))
          .map(({ name, matches, blocks, asks, message, why_not }, index) => (
            <li key={index} data-matches={matches}>
              {matches ? <CircleCheck /> : <CircleMinus />}
              <div className="titles">
                <p>
                  <b>{name}</b>{" "}
                  {matches ? (blocks ? `matches, and ${asks ? "asks" : "blocks"}` : "matches") : "does not match"}
                </p>
                <span>{matches ? message : why_not}</span>
              </div>
            </li>
          ))}
      </ul>
    </Section>
  );
}
