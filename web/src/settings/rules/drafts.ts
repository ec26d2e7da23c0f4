/** The rules files being edited. They outlive the dialog, so closing it loses nothing. */

import { merge } from "node-diff3";
import { create } from "zustand";
import { cardAction } from "../../host/actions";

type Saved = { text: string; version: string };
/** `base` is the file as it was when `text` began as a copy of it. */
export type Draft = { text: string; base: Saved };

export const rulesAction = <T>(name: string, body: unknown) => cardAction<T>("reminders", name, body);
export const useDrafts = create<Record<string, Draft>>(() => ({}));
export const isDirty = (draft?: Draft) => !!draft && draft.text !== draft.base.text;
export const hasConflicts = (text: string) => /^(<{7}|>{7}) /m.test(text);

const keep = (path: string, text: string, base: Saved) => useDrafts.setState({ [path]: { text, base } });
/** The editor works with \n, and the file gets its own line ends back. */
const normal = (text: string) => text.replace(/\r\n?/g, "\n");
const windows = new Set<string>();

function taken(path: string, file: Saved) {
  if (file.text.includes("\r\n")) windows.add(path);
  return { ...file, text: normal(file.text) };
}

addEventListener("beforeunload", (event) => {
  if (Object.values(useDrafts.getState()).some(isDirty)) event.preventDefault();
});

/** Read the file, unless that would drop edits that the person has not asked to drop. */
export async function load(path: string, discard = false) {
  const base = taken(path, await rulesAction<Saved>("read_file", { path }));
  if (discard || !isDirty(useDrafts.getState()[path])) keep(path, base.text, base);
}

export function edit(path: string, text: string) {
  const draft = useDrafts.getState()[path];
  if (draft) keep(path, text, draft.base);
}

/** If the file has changed meanwhile, nothing is written: both edits are merged in the draft, for the person to see. */
export async function save(path: string, { text, base }: Draft) {
  type Answer = { saved: true; version: string } | { saved: false; theirs: Saved };
  const written = windows.has(path) ? text.replaceAll("\n", "\r\n") : text;
  const answer = await rulesAction<Answer>("save_file", { path, text: written, version: base.version });
  const latest = useDrafts.getState()[path]?.text ?? text;
  if (answer.saved) {
    keep(path, latest, { text, version: answer.version });
    return "saved";
  }
  const theirs = taken(path, answer.theirs);
  const label = { a: "yours", b: "in the file" };
  const merged = merge(latest.split("\n"), base.text.split("\n"), theirs.text.split("\n"), { label });
  keep(path, merged.result.join("\n"), theirs);
  return "merged";
}
