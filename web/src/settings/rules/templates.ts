/** Rules to start from. */

import type { EditorView } from "@codemirror/view";
import { applyEdits, modify, parse } from "jsonc-parser";
import { toast } from "../../ui/state";

export const TEMPLATES = {
  "Remind after an edit": {
    name: "check-after-edit",
    tool: "Edit(file_path ~ '*.toml')",
    message: { target: "suffix_system", content: "Run cargo check before going on.", cooldown_turns: 5 },
  },
  "Block a command": {
    name: "no-force-push",
    when: "before_tool",
    action: "block",
    runs: "git push --force",
    message: "Use --force-with-lease, or ask first.",
  },
  "Remind on a prompt": {
    name: "release-notes",
    when: "prompt",
    prompt: { contains: "release" },
    message: "Update the changelog as part of a release.",
  },
};

/** Put a rule first in the list, which is made if the file has none. Comments stay where they are. */
export function insertRule(view: EditorView, rule: { name: string }) {
  const text = view.state.doc.toString();
  let { name } = rule;
  for (let number = 2; text.includes(`"${name}"`); number++) name = `${rule.name}-${number}`;
  const file = parse(text, [], { allowTrailingComma: true }) ?? {};
  if (Array.isArray(file) || typeof file !== "object" || !Array.isArray(file.rules ?? []))
    return toast('Mend the file first. It holds one object, such as `{"rules": []}`.', { bad: true });
  const formattingOptions = { insertSpaces: true, tabSize: 2, eol: "\n" };
  const edits = file.rules
    ? modify(text, ["rules", 0], { ...rule, name }, { formattingOptions, isArrayInsertion: true })
    : modify(text, ["rules"], [{ ...rule, name }], { formattingOptions });
  const anchor = applyEdits(text, edits).indexOf(`"${name}"`) + 1;
  view.dispatch({
    changes: edits.map(({ offset, length, content }) => ({ from: offset, to: offset + length, insert: content })),
    selection: { anchor, head: anchor + name.length },
    scrollIntoView: true,
  });
  view.focus();
}
