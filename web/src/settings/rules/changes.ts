/** Keeps the editor's history to the person's own typing, and its cursor where it is. */

import { type ChangeSpec, EditorState, Transaction } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { diffLines, diffWordsWithSpace } from "diff";

const PATIENCE_MS = 300;

function smallestChanges(before: string, after: string) {
  const pieces = diffWordsWithSpace(before, after, { timeout: PATIENCE_MS }) ?? diffLines(before, after);
  const changes: ChangeSpec[] = [];
  let from = 0;
  for (const { value, added, removed } of pieces) {
    if (added) changes.push({ from, insert: value });
    else if (removed) changes.push({ from, to: from + value.length });
    if (!added) from += value.length;
  }
  return changes;
}

/** Bring in what has changed on disk. Undo steps around it. */
export function takeIn(view: EditorView, text: string) {
  const changes = smallestChanges(view.state.doc.toString(), text);
  view.dispatch({ changes, annotations: Transaction.addToHistory.of(false), filter: false });
}

/** Pasting over many lines counts as changing only what differs, or its undo would bring back all their old text. */
export const narrowPastes = EditorState.transactionFilter.of((transaction) => {
  const before = transaction.startState.doc;
  let replacesLines = false;
  transaction.changes.iterChanges((from, to, _from, _to, inserted) => {
    replacesLines ||= inserted.lines > 1 && before.lineAt(from).to < to;
  });
  if (!replacesLines) return transaction;
  return {
    changes: smallestChanges(before.toString(), transaction.newDoc.toString()),
    selection: transaction.newSelection,
    userEvent: transaction.annotation(Transaction.userEvent),
    scrollIntoView: true,
  };
});
