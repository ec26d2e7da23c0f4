/**
 * A form for any plugin's options, from their JSON schema. What is typed goes to the host as text, which reads it as it
 * does `OPTION=VALUE` on the command line. So there is one validation, and an empty field means the default.
 */

import type { Options, Schema } from "../host/board";
import { Checks, Field, SelectField, Switch, TextField } from "./fields";
import { sentenceCase } from "./format";

type Props = { schema: Schema; values: Options; onChange: (edit: Options) => void };

const UP_FRONT = 8;

/** The alternatives that a schema allows, without null. */
export function forms(schema: Schema, root: Schema): Schema[] {
  if (schema.$ref) return forms(root.$defs?.[schema.$ref.split("/").at(-1) ?? ""] ?? {}, root);
  return schema.anyOf?.flatMap((inner) => forms(inner, root)) ?? (schema.type === "null" ? [] : [schema]);
}

function choicesOf(allowed: Schema[]) {
  const lists = allowed.map((form) => form.enum ?? ("const" in form ? [form.const] : null));
  return lists.length && lists.every(Boolean) ? lists.flat() : null;
}

export const hasPassword = (schema: Schema) => JSON.stringify(schema).includes('"format":"password"');

export function OptionFields({ schema, values, onChange }: Props) {
  const names = Object.keys(schema.properties ?? {});
  const later = names.filter(
    (name, index) => name === "events" || (index >= UP_FRONT && !schema.required?.includes(name)),
  );
  const field = (name: string) => (
    <OptionField
      key={name}
      name={name}
      root={schema}
      value={values[name]}
      onChange={(value) => onChange({ [name]: value })}
    />
  );
  return (
    <>
      {names.filter((name) => !later.includes(name)).map(field)}
      <details>
        <summary>More options</summary>
        <div className="stack">{later.map(field)}</div>
      </details>
    </>
  );
}

type FieldProps = { name: string; root: Schema; value: unknown; onChange: (value: unknown) => void };

function OptionField({ name, root, value, onChange }: FieldProps) {
  const schema = root.properties?.[name] ?? {};
  const allowed = forms(schema, root);
  const only = allowed.length === 1 ? allowed[0] : undefined;
  const generated = schema.title?.toLowerCase() === name.replaceAll("_", " ").trim();
  const shared = {
    name,
    label: !schema.title || generated ? sentenceCase(name) : schema.title,
    hint: schema.description,
  };
  const current = value ?? schema.default;

  if (only?.type === "boolean")
    return (
      <Field {...shared} inline>
        {(control) => <Switch {...control} on={current === true} onChange={onChange} />}
      </Field>
    );

  const choices = choicesOf(allowed);
  if (choices) {
    const unset: Record<string, string> = schema.default == null ? { "": "Not set" } : {};
    const listed = { ...unset, ...Object.fromEntries(choices.map((choice) => [String(choice), String(choice)])) };
    const choose = (text: string) => onChange(choices.find((choice) => String(choice) === text) ?? "");
    return <SelectField {...shared} choices={listed} value={String(current ?? "")} onChange={choose} />;
  }

  const items = only?.type === "array" ? forms(only.items ?? {}, root) : [];
  const itemChoices = choicesOf(items);
  if (itemChoices) {
    const listed = Object.fromEntries(
      itemChoices.map((choice) => [String(choice), String(choice).replaceAll("_", " ")]),
    );
    const choose = (texts: string[]) => onChange(itemChoices.filter((choice) => texts.includes(String(choice))));
    return (
      <Checks
        {...shared}
        choices={listed}
        value={Array.isArray(current) ? current.map(String) : []}
        onChange={choose}
      />
    );
  }

  const words = items.length > 0 && items.every((item) => ["string", "integer", "number"].includes(item.type ?? ""));
  const json = !words && allowed.every((form) => form.type === "array" || form.type === "object");
  const empty = json ? "JSON" : words ? "Separated by commas" : only?.format?.endsWith("path") ? "A path" : "";
  return (
    <TextField
      {...shared}
      value={asText(value, words)}
      placeholder={asText(schema.default, words) || empty}
      required={root.required?.includes(name)}
      rows={json ? 3 : undefined}
      className={json ? "mono" : undefined}
      type={only?.format === "password" ? "password" : undefined}
      inputMode={only?.type === "integer" || only?.type === "number" ? "decimal" : undefined}
      onChange={onChange}
    />
  );
}

function asText(value: unknown, words: boolean) {
  if (value === null || typeof value !== "object") return String(value ?? "");
  if (!Object.keys(value).length) return "";
  const plain = words && Array.isArray(value) && !value.some((item) => /,|^[[{]/.test(String(item)));
  return plain ? value.join(", ") : JSON.stringify(value, null, words ? 0 : 2);
}
