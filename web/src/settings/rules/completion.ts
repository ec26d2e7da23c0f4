/** Completes keys and values from the rule schema that `/v1/capabilities` publishes. */

import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { Schema } from "../../host/board";
import { useBoard } from "../../host/store";
import { forms } from "../../ui/OptionFields";

export function completeFromSchema(context: CompletionContext): CompletionResult | null {
  const root = useBoard.getState().cards.reminders?.schema;
  const word = context.matchBefore(/"\w*/);
  const here = syntaxTree(context.state).resolveInner(context.pos, -1);
  if (!root || !word || here.from !== word.from) return null;

  const keys: string[] = [];
  for (let node = here.parent; node; node = node.parent) {
    const name = node.name === "Property" && node.firstChild;
    if (name && name.from !== here.from) keys.unshift(context.state.sliceDoc(name.from + 1, name.to - 1));
  }
  const inside = (schema: Schema) =>
    forms(schema, root).flatMap((form) => (form.items ? forms(form.items, root) : form));
  const file: Schema = { properties: { rules: root.properties?.rules ?? {} } };
  const allowed = keys.reduce((outer, key) => outer.flatMap((form) => inside(form.properties?.[key] ?? {})), [file]);

  const options =
    here.name === "PropertyName"
      ? allowed.flatMap((form) =>
          Object.entries(form.properties ?? {}).map(([label, { description }]) => ({ label, info: description })),
        )
      : allowed.flatMap((form) => form.enum ?? []).map((value) => ({ label: String(value) }));
  return { from: word.from + 1, options, validFor: /^\w*$/ };
}
