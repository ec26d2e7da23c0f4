import type { EditorView } from "@codemirror/view";
import { useRef, useState } from "react";
import { lastPart, shortPath, useBoard } from "../../host/store";
import { Button, Notice } from "../../ui/controls";
import { confirmFirst } from "../../ui/Dialog";
import { SelectField } from "../../ui/fields";
import { count } from "../../ui/format";
import { useLoad, useTask } from "../../ui/hooks";
import { type Draft, edit, hasConflicts, isDirty, load, rulesAction, save, useDrafts } from "./drafts";
import { describe, Editor, goTo, type Problem } from "./Editor";
import { LastWeek } from "./LastWeek";
import { TryIt } from "./TryIt";
import { insertRule, TEMPLATES } from "./templates";

type File = { path: string; kind: "default" | "project" | "hookify" | "pack" | "arrow"; folder?: string };
type Checked = { ok: boolean; rules: unknown[]; problems: Problem[] };

/** The files of every project on the board, and those that arrows name. */
async function listFiles() {
  const { agents, defaults } = useBoard.getState();
  const folders = new Set(["", ...Object.values(agents).map((agent) => agent.root), ...Object.keys(defaults)]);
  const ask = async (folder: string) =>
    (await rulesAction<File[]>("list_files", { folder })).map((file) =>
      ["project", "hookify"].includes(file.kind) ? { ...file, folder } : file,
    );
  const listed = (await Promise.all([...folders].map(ask))).flat();
  const arrows = [...Object.values(agents).flatMap((agent) => agent.arrows), ...Object.values(defaults).flat()];
  const named = arrows.flatMap(({ card, options }): File[] =>
    card === "reminders" && options.file ? [{ path: String(options.file), kind: "arrow" }] : [],
  );
  const files = [...new Map([...listed, ...named].map((file) => [file.path, file])).values()];
  return files.sort((a, b) => Number(a.kind === "pack") - Number(b.kind === "pack"));
}

function titleOf({ kind, path, folder = "" }: File) {
  return {
    default: "Your rules, for every project",
    project: `Project ${lastPart(folder)}`,
    hookify: `Project ${lastPart(folder)}: ${lastPart(path)}`,
    arrow: `An arrow's own: ${lastPart(path)}`,
    pack: `Starter pack: ${lastPart(path).replace(".json", "")} (read-only)`,
  }[kind];
}

export default function Rules() {
  const { data: files, error } = useLoad(listFiles);
  const drafts = useDrafts();
  const [chosen, setChosen] = useState(Object.keys(drafts).find((path) => isDirty(drafts[path])));
  const file = files?.find(({ path }) => path === chosen) ?? files?.[0];
  const reading = useLoad(async () => file && load(file.path), file?.path);
  const draft = file && drafts[file.path];
  const titles = files?.map((one) => [one.path, titleOf(one) + (isDirty(drafts[one.path]) ? " (not saved)" : "")]);
  return (
    <div className="rules">
      <div className="rules-file">
        {file && (
          <SelectField label="File" choices={Object.fromEntries(titles ?? [])} value={file.path} onChange={setChosen} />
        )}
        <code className="cut">{file && file.kind !== "pack" && shortPath(file.path)}</code>
      </div>
      <Notice tone="bad">{error ?? reading.error}</Notice>
      {file && draft && <Workbench key={file.path} file={file} draft={draft} />}
    </div>
  );
}

function Workbench({ file, draft }: { file: File; draft: Draft }) {
  const [{ path }, { text }] = [file, draft];
  const checking = useLoad(() => rulesAction<Checked>("validate", { text, path }), text, { delay: 200 });
  const checked = checking.data;
  const editor = useRef<EditorView>(null);
  const saving = useTask();
  const [outcome, setOutcome] = useState<"saved" | "merged">();
  const [readOnly, dirty, conflicts] = [file.kind === "pack", isDirty(draft), hasConflicts(text)];
  const errors = checked?.problems.filter((problem) => problem.error).length ?? 0;
  const canSave = dirty && !conflicts && !(checking.fresh && !checked?.ok);
  const saveNow = () => canSave && saving.run(async () => setOutcome(await save(path, draft)));
  const discard = () =>
    confirmFirst("Discard your changes?", "The editor goes back to the file as it is now.", "Discard", () =>
      load(path, true),
    );
  const mergeNote = conflicts
    ? "You both changed the same lines: keep what you want between <<<<<<< and >>>>>>>, remove the marks, and save."
    : "Its changes are now merged with yours. Look them over, and save again.";
  return (
    <div className="workbench">
      <div className="stack">
        {!readOnly && !path.endsWith(".md") && (
          <div className="row wrap">
            <span className="hint">Add a rule:</span>
            {Object.entries(TEMPLATES).map(([title, rule]) => (
              <Button key={title} small onClick={() => editor.current && insertRule(editor.current, rule)}>
                {title}
              </Button>
            ))}
          </div>
        )}
        <Notice tone="warn">
          {outcome === "merged" && dirty && `Not saved yet: the file changed while you were editing. ${mergeNote}`}
        </Notice>
        <Editor
          handle={editor}
          text={text}
          isJson={!path.endsWith(".md")}
          readOnly={readOnly}
          problems={checking.fresh ? checked?.problems : undefined}
          onChange={(typed) => {
            edit(path, typed);
            saving.reset();
          }}
          onSave={saveNow}
        />
        {!!checked?.problems.length && (
          <ul className="problems" aria-label="Problems">
            {checked.problems.slice(0, 50).map((problem, index) => (
              <li key={index}>
                <button
                  type="button"
                  data-error={problem.error}
                  onClick={() => editor.current && goTo(editor.current, problem)}
                >
                  <b>Line {problem.line}</b> {describe(problem)}
                </button>
              </li>
            ))}
          </ul>
        )}
        <Notice tone="bad">{saving.error || checking.error}</Notice>
        <div className="row">
          <p className="hint grow" role="status">
            {checked && `${count(checked.rules.length, "rule")}, ${errors ? count(errors, "error") : "no errors"}.`}
            {outcome === "saved" && !dirty && " Saved. Agents with a Reminders arrow use it from their next step."}
          </p>
          {dirty && <Button onClick={discard}>Discard</Button>}
          {!readOnly && (
            <Button look="primary" busy={saving.busy} disabled={!canSave} onClick={saveNow}>
              Save
            </Button>
          )}
        </div>
      </div>
      <div className="trials">
        <TryIt text={text} path={path} />
        <LastWeek text={text} path={path} folder={file.folder} disabled={!checked?.ok || !checked.rules.length} />
      </div>
    </div>
  );
}
