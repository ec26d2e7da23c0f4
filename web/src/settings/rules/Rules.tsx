import type { EditorView } from "@codemirror/view";
import { useRef, useState } from "react";
import { shortPath, useBoard } from "../../host/store";
import { Button, Notice } from "../../ui/controls";
import { confirmFirst } from "../../ui/Dialog";
import { SelectField } from "../../ui/fields";
import { count } from "../../ui/format";
import { useLoad, useTask } from "../../ui/hooks";
import { type Draft, edit, hasConflicts, isDirty, load, rulesAction, save, unsavedFiles, useDrafts } from "./drafts";
import { describe, Editor, goTo, type Problem } from "./Editor";
import { type File, listFiles, readersOf, titleOf } from "./files";
import { LastWeek } from "./LastWeek";
import { TryIt } from "./TryIt";
import { insertRule, TEMPLATES } from "./templates";

type Checked = { ok: boolean; rules: unknown[]; problems: Problem[] };

const LISTED_PROBLEMS = 50;
const REREAD_MS = 2000;

export function Rules({ first }: { first?: string }) {
  const { data, error } = useLoad(() => listFiles(first));
  const drafts = useDrafts();
  // While the host is away, what has been opened before can still be edited.
  const files = data ?? (error ? Object.values(drafts).map((draft) => draft.file) : undefined);
  const [chosen, setChosen] = useState(first ?? unsavedFiles()[0]?.path);
  const file = files?.find(({ path }) => path === chosen) ?? files?.[0];
  const reading = useLoad(async () => file && load(file), file?.path, { every: REREAD_MS });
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
  const [discards, setDiscards] = useState(0); // each one starts the editor's history afresh
  const readers = useBoard((board) => readersOf(board, file).join(", "));
  const away = useBoard((board) => board.link === "away");
  const saving = useTask();
  const [outcome, setOutcome] = useState<"saved" | "merged">();
  const [readOnly, dirty, conflicts] = [file.kind === "pack", isDirty(draft), hasConflicts(text)];
  const errors = checked?.problems.filter((problem) => problem.error).length ?? 0;
  const canSave = dirty && !conflicts && !(checking.fresh && checked?.ok === false);
  const saveNow = () => canSave && saving.run(async () => setOutcome(await save(draft)));
  const discard = () =>
    confirmFirst("Discard your changes?", "The editor goes back to the file as it is now.", "Discard", async () => {
      await load(file, true);
      setDiscards(discards + 1);
      setOutcome(undefined);
    });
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
          key={discards}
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
            {checked.problems.slice(0, LISTED_PROBLEMS).map((problem, index) => (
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
            {checked.problems.length > LISTED_PROBLEMS && (
              <li className="hint">… and {checked.problems.length - LISTED_PROBLEMS} more</li>
            )}
          </ul>
        )}
        <Notice tone="bad">{saving.error || (!away && checking.error)}</Notice>
        <div className="row">
          <p className="hint grow" role="status">
            {checked && `${count(checked.rules.length, "rule")}, ${errors ? count(errors, "error") : "no errors"}.`}
            {outcome === "saved" && !dirty && " Saved."}
            {!readOnly && (readers ? ` It is used by ${readers}.` : " No running agent uses this file.")}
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
