import { PlugZap } from "lucide-react";
import { useState } from "react";
import { api } from "../host/api";
import type { FindingsReply, PresetsReply } from "../host/types";
import { Button, Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { Segments, TextField } from "../ui/fields";
import { useLoad, useTask } from "../ui/hooks";

const KEY_SOURCES = { none: "No key", key: "Type a key", key_env: "From a variable" };
const APIS: Record<string, string> = { chat: "Chat Completions", responses: "Responses", messages: "Messages" };
const LISTED_MODELS = 8;

export function AddProvider({ saved }: { saved: () => void }) {
  const setup = useLoad(() => api<PresetsReply>("GET", "/v1/providers/presets")).data;
  const [form, setForm] = useState({ name: "", url: "", key: "", key_env: "", models: "" });
  const [source, setSource] = useState<keyof typeof KEY_SOURCES>("none");
  const [passed, setPassed] = useState<{ of: string; found: FindingsReply }>();
  const test = useTask();
  const change = (part: Partial<typeof form>) => setForm({ ...form, ...part });
  const models = form.models.split(/[\s,]+/).filter(Boolean);
  const server = { url: form.url, models, ...(source !== "none" && { [source]: form[source] }) };
  // A pass counts only for the very address and key that were tested.
  const found = passed?.of === JSON.stringify(server) ? passed.found : undefined;
  const noKeyring = source === "key" && setup?.keyring === false;

  async function runTest() {
    setPassed(undefined);
    setPassed({ of: JSON.stringify(server), found: await api<FindingsReply>("POST", "/v1/providers/test", server) });
  }

  return (
    <FormDialog
      title="Add a provider"
      action="Save"
      disabled={!found || noKeyring}
      submit={() => api("POST", "/v1/providers", { ...server, name: form.name }).then(saved)}
      extra={
        <Button icon={PlugZap} busy={test.busy} disabled={!form.url} onClick={() => test.run(runTest)}>
          Test connection
        </Button>
      }
    >
      <div className="row wrap">
        {setup?.presets.map(({ name, title, url }) => (
          <Button key={name} small onClick={() => change({ name, url })}>
            {title}
          </Button>
        ))}
      </div>
      <div className="columns narrow-first">
        <TextField
          label="Name"
          required
          data-first
          placeholder="lab"
          value={form.name}
          onChange={(name) => change({ name })}
        />
        <TextField
          label="Address"
          required
          placeholder="http://127.0.0.1:1234/v1"
          value={form.url}
          onChange={(url) => change({ url })}
        />
      </div>
      <Segments label="Where its key comes from" choices={KEY_SOURCES} value={source} onChange={setSource} />
      {source === "key" && (
        <TextField
          label="Key"
          type="password"
          hint="It goes to the system's keyring, and is never shown again."
          value={form.key}
          onChange={(key) => change({ key })}
        />
      )}
      <Notice tone="warn">
        {noKeyring && "This machine has no keyring to keep a key in. Take it from a variable instead."}
      </Notice>
      {source === "key_env" && (
        <TextField
          label="Variable"
          placeholder="LAB_API_KEY"
          hint="It must be set where the host was started."
          value={form.key_env}
          onChange={(key_env) => change({ key_env })}
        />
      )}
      <details>
        <summary>Models that the server does not list</summary>
        <TextField
          label="Models"
          placeholder="Separated by commas"
          value={form.models}
          onChange={(models) => change({ models })}
        />
      </details>
      <Notice tone="bad">{test.error}</Notice>
      {found ? (
        <Findings found={found} />
      ) : (
        !test.error && <p className="hint">It can be saved once the test has passed.</p>
      )}
    </FormDialog>
  );
}

export function Findings({ found }: { found: FindingsReply }) {
  const sized = (id: string) => (found.context[id] ? `${id} (${found.context[id].toLocaleString()} tokens)` : id);
  const rest = found.models.length - LISTED_MODELS;
  const facts = {
    APIs: found.apis.map((name) => APIS[name] ?? name),
    Models: [...found.models.slice(0, LISTED_MODELS).map(sized), ...(rest > 0 ? [`and ${rest} more`] : [])],
    "Works with": found.clis,
  };
  return (
    <Notice tone="good">
      <b>Connected to {found.url}</b>
      <dl className="pairs">
        {Object.entries(facts).map(([name, values]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{values.join(", ") || "none"}</dd>
          </div>
        ))}
      </dl>
    </Notice>
  );
}
