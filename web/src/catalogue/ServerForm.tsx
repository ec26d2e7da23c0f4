import { api, Refusal, route } from "../host/api";
import { nodeId } from "../host/ids";
import type { ServerFormReply, ServersReply } from "../host/types";
import { Button } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { Field, Segments, Switch, TextField } from "../ui/fields";
import { lines } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { openDialog, replaceDialog, select } from "../ui/state";
import { ImportServers } from "./ImportServers";

const PLACES = { local: "A command", remote: "A URL" };

export async function editServer(name: string) {
  openDialog(<ServerForm name={name} saved={await api<ServerFormReply>("GET", route`/v1/mcp/${name}`)} />);
}

/** Lines of a name, the separator and a value. The error does not repeat the line, which may be a secret. */
function pairs(text: string, separator: string, field: string) {
  return Object.fromEntries(
    lines(text).map((line, index) => {
      const at = line.indexOf(separator);
      if (at < 1) throw new Refusal(`Line ${index + 1}: write a name, then ${separator} and the value.`, 0, field);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

function asLines(values: Record<string, string> = {}, separator: string) {
  return Object.entries(values)
    .map((pair) => pair.join(separator))
    .join("\n");
}

function seconds(typed: string) {
  if (!typed.trim()) return null;
  if (!Number.isFinite(Number(typed)) || Number(typed) <= 0)
    throw new Refusal("It must be a number above 0.", 0, "timeout");
  return Number(typed);
}

/** Adds a server, or edits the one that is `saved` under `name`. */
export function ServerForm({ name = "", saved }: { name?: string; saved?: ServerFormReply }) {
  const keyring = useLoad(() => api<ServersReply>("GET", "/v1/mcp")).data?.keyring;
  const fields = {
    name,
    place: (saved?.url ? "remote" : "local") as keyof typeof PLACES,
    command: saved?.command ?? "",
    env: asLines(saved?.env, "="),
    cwd: saved?.cwd ?? "",
    url: saved?.url ?? "",
    headers: asLines(saved?.headers, ": "),
    shared: saved?.shared ?? false,
    timeout: String(saved?.timeout ?? ""),
  };
  const draft = useDraft(`server ${name}`, fields, { secret: true });
  const { values: form, edits, change } = draft;
  const input = (field: Exclude<keyof typeof fields, "shared">) => ({
    name: field,
    value: form[field],
    onChange: (value: string) => change({ [field]: value }),
  });
  const secrets = [
    `One a line. \`\${NAME}\` takes a value from the environment.`,
    keyring === false
      ? "This machine has no keyring, so a secret must be given that way."
      : "Secrets go to the keyring.",
    saved ? "Leave `[masked]` as it is to keep a secret." : "",
  ].join(" ");

  async function submit(signal: AbortSignal) {
    const { command, cwd, url, shared } = form;
    // Lines cannot hold every value, so those that were not touched go back as they came.
    const valuesOf = (field: "env" | "headers", separator: string) =>
      saved && !(field in edits) ? saved[field] : pairs(form[field], separator, field);
    const reach =
      form.place === "local"
        ? { command, cwd, shared, env: valuesOf("env", "="), url: "", headers: {}, sse: false }
        : { url, headers: valuesOf("headers", ":"), command: [], cwd: "", env: {} };
    const server = { ...reach, timeout: seconds(form.timeout) };
    if (saved) await api("PUT", route`/v1/mcp/${name}`, server, signal);
    else await api("POST", "/v1/mcp", { name: form.name, ...server }, signal);
    select(nodeId("card", form.name.trim()));
  }

  return (
    <FormDialog
      title={saved ? `Edit ${name}` : "Add an MCP server"}
      action={saved ? "Save" : "Add"}
      draft={draft}
      submit={submit}
      extra={!saved && <Button onClick={() => replaceDialog(<ImportServers />)}>Import from your CLIs</Button>}
    >
      {!saved && <TextField label="Name" required data-first placeholder="github" {...input("name")} />}
      <Segments label="How it is reached" choices={PLACES} value={form.place} onChange={(place) => change({ place })} />
      {form.place === "local" ? (
        <>
          <TextField
            label="Command"
            required
            data-first
            className="mono"
            placeholder="uvx mcp-server-git"
            hint="It starts with its first arrow."
            {...input("command")}
          />
          <TextField
            label="Environment"
            rows={2}
            className="mono"
            placeholder="NAME=value"
            hint={secrets}
            {...input("env")}
          />
          <Field label="Share one process between agents" inline>
            {(control) => <Switch {...control} on={form.shared} onChange={(shared) => change({ shared })} />}
          </Field>
        </>
      ) : (
        <>
          <TextField
            label="URL"
            required
            data-first
            className="mono"
            placeholder="https://example.com/mcp"
            hint="If it uses OAuth, sign in from its card."
            {...input("url")}
          />
          <TextField
            label="Headers"
            rows={2}
            className="mono"
            placeholder="Authorization: Bearer …"
            hint={secrets}
            {...input("headers")}
          />
        </>
      )}
      <details>
        <summary>More options</summary>
        <div className="stack">
          {form.place === "local" && <TextField label="Folder to run in" placeholder="The agent's" {...input("cwd")} />}
          <TextField
            label="Seconds that a call may take"
            inputMode="decimal"
            placeholder="The default"
            {...input("timeout")}
          />
        </div>
      </details>
    </FormDialog>
  );
}
