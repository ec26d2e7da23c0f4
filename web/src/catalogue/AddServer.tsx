import { useState } from "react";
import { api } from "../host/api";
import { nodeId } from "../host/ids";
import type { ServersReply } from "../host/types";
import { Button } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { Field, Segments, Switch, TextField } from "../ui/fields";
import { lines } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { replaceDialog, select } from "../ui/state";
import { ImportServers } from "./ImportServers";

const PLACES = { local: "A command", remote: "A URL" };

/** Lines of a name, the separator and a value. The error does not repeat the line, which may be a secret. */
function pairs(text: string, separator: string, what: string) {
  return Object.fromEntries(
    lines(text).map((line, index) => {
      const at = line.indexOf(separator);
      if (at < 1) throw new Error(`${what}, line ${index + 1}: write a name, then ${separator} and the value.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

export function AddServer() {
  const keyring = useLoad(() => api<ServersReply>("GET", "/v1/mcp")).data?.keyring;
  const [place, setPlace] = useState<keyof typeof PLACES>("local");
  const [form, setForm] = useState({ name: "", command: "", env: "", url: "", headers: "", shared: false });
  const change = (part: Partial<typeof form>) => setForm({ ...form, ...part });
  const secrets = `One a line. \`\${NAME}\` takes a value from the environment. ${
    keyring === false
      ? "This machine has no keyring, so a secret must be given that way."
      : "Secrets go to the keyring."
  }`;

  async function submit() {
    const { name, command, url, shared } = form;
    const server =
      place === "local"
        ? { command, shared, env: pairs(form.env, "=", "Environment") }
        : { url, headers: pairs(form.headers, ":", "Headers") };
    await api("POST", "/v1/mcp", { name, ...server });
    select(nodeId("card", name));
  }

  return (
    <FormDialog
      title="Add an MCP server"
      action="Add"
      submit={submit}
      extra={<Button onClick={() => replaceDialog(<ImportServers />)}>Import from your CLIs</Button>}
    >
      <TextField
        label="Name"
        required
        data-first
        placeholder="github"
        value={form.name}
        onChange={(name) => change({ name })}
      />
      <Segments label="How it is reached" choices={PLACES} value={place} onChange={setPlace} />
      {place === "local" ? (
        <>
          <TextField
            label="Command"
            required
            className="mono"
            placeholder="uvx mcp-server-git"
            hint="It starts with its first arrow, in the agent's folder."
            value={form.command}
            onChange={(command) => change({ command })}
          />
          <TextField
            label="Environment"
            rows={2}
            className="mono"
            placeholder="NAME=value"
            hint={secrets}
            value={form.env}
            onChange={(env) => change({ env })}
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
            className="mono"
            placeholder="https://example.com/mcp"
            hint="If it uses OAuth, sign in from its card."
            value={form.url}
            onChange={(url) => change({ url })}
          />
          <TextField
            label="Headers"
            rows={2}
            className="mono"
            placeholder="Authorization: Bearer …"
            hint={secrets}
            value={form.headers}
            onChange={(headers) => change({ headers })}
          />
        </>
      )}
    </FormDialog>
  );
}
