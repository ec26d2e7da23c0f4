/** The rules files being edited. They outlive the dialog, so closing it loses nothing. */

import { merge } from "node-diff3";
import { create } from "zustand";
import { cardAction } from "../../host/actions";
import type { File } from "./files";

type Saved = { text: string; version: string };
/** The editor works with \n, and the file gets its own line ends back. */
type Base = Saved & { newline: string };
/** `base` is the file as it was when `text` began as a copy of it. */
export type Draft = { file: File; text: string; base: Base };

export const rulesAction = <T>(name: string, body: unknown, signal?: AbortSignal) =>
  cardAction<T>("reminders", name, body, signal);
export const useDrafts = create<Record<string, Draft>>(() => ({}));
export const isDirty = (draft?: Draft) => !!draft && draft.text !== draft.base.text;
export const hasConflicts = (text: string) => /^(<{7}|>{7}) /m.test(text);
export const unsavedFiles = () =>
  Object.values(useDrafts.getState())
    .filter(isDirty)
    .map((draft) => draft.file);

const keep = (file: File, text: string, base: Base) => useDrafts.setState({ [file.path]: { file, text, base } });

function asBase({ text, version }: Saved): Base {
  return { text: text.replace(/\r\n?/g, "\n"), version, newline: text.includes("\r\n") ? "\r\n" : "\n" };
}

addEventListener("beforeunload", (event) => {
  if (unsavedFiles().length) event.preventDefault();
});

/** Read the file, unless that would drop edits that the person has not asked to drop. */
export async function load(file: File, discard = false) {
  const before = useDrafts.getState()[file.path];
  const base = asBase(await rulesAction<Saved>("read_file", { path: file.path }));
  const untouched = useDrafts.getState()[file.path] === before && !isDirty(before);
  if (discard || untouched) keep(file, base.text, base);
}

export function edit(path: string, text: string) {
  const draft = useDrafts.getState()[path];
  if (draft) keep(draft.file, text, draft.base);
}

/** If the file has changed meanwhile, nothing is written: both edits are merged in the draft, for the person to see. */
export async function save({ file, text, base }: Draft) {
  const { path } = file;
  type Answer = { saved: true; version: string } | { saved: false; theirs: Saved };
  const written = text.replaceAll("\n", base.newline);
  const answer = await rulesAction<Answer>("save_file", { path, text: written, version: base.version });
  const latest = useDrafts.getState()[path]?.text ?? text;
  if (answer.saved) {
    keep(file, latest, { ...base, text, version: answer.version });
    return "saved";
  }
  const theirs = asBase(answer.theirs);
  const label = { a: "yours", b: "in the file" };
  const merged = merge(latest.split("\n"), base.text.split("\n"), theirs.text.split("\n"), { label });
  keep(file, merged.result.join("\n"), theirs);
  return "merged";
}
