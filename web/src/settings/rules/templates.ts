/** Rules to start from. */

import type { EditorView } from "@codemirror/view";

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

/** Put a rule first in the list, where no comment or trailing comma can be in the way. */
export function insertRule(view: EditorView, rule: { name: string }) {
  const text = view.state.doc.toString();
  let { name } = rule;
  for (let number = 2; text.includes(`"${name}"`); number++) name = `${rule.name}-${number}`;
  const written = `\n${JSON.stringify({ ...rule, name }, null, 2)}`.replaceAll("\n", "\n    ");
  const list = /"rules"\s*:\s*\[|^\s*\[/.exec(text);
  const at = list ? list.index + list[0].length : view.state.selection.main.head;
  const after = text.slice(at);
  const insert = !text.trim()
    ? `{\n  "rules": [${written}\n  ]\n}\n`
    : written + (after.startsWith("]") ? "\n  " : /^\s*]/.test(after) ? "" : ",");
  const anchor = at + insert.indexOf(name);
  view.dispatch({
    changes: { from: at, insert },
    selection: { anchor, head: anchor + name.length },
    scrollIntoView: true,
  });
  view.focus();
}
