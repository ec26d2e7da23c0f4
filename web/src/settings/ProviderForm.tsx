import { PlugZap } from "lucide-react";
import { useState } from "react";
import { api, route } from "../host/api";
import type { FindingsReply, PresetsReply, ProviderReply } from "../host/types";
import { Button, Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { Segments, TextField } from "../ui/fields";
import { useLoad, useTask } from "../ui/hooks";

const KEY_SOURCES = { none: "No key", key: "Type a key", key_env: "From a variable" };
const APIS: Record<string, string> = { chat: "Chat Completions", responses: "Responses", messages: "Messages" };
const LISTED_MODELS = 8;

type Props = { provider?: ProviderReply; saved: () => void };

function fieldsOf(provider?: ProviderReply) {
  const source = ({ none: "none", keyring: "key", env: "key_env" } as const)[provider?.key ?? "none"];
  const { name = "", url = "", key_env, unlisted = [] } = provider ?? {};
  return { name, url, source, key: "", key_env: key_env ?? "", models: unlisted.join(", ") };
}

/** Adds a provider, or edits the one that is given. */
export function ProviderForm({ provider, saved }: Props) {
  const setup = useLoad(() => api<PresetsReply>("GET", "/v1/providers/presets")).data;
  const draft = useDraft(`provider ${provider?.name ?? ""}`, fieldsOf(provider), { secret: true });
  const [form, { source }] = [draft.values, draft.values];
  const [passed, setPassed] = useState<{ of: string; found: FindingsReply }>();
  const [modelsAtFirst] = useState(!!form.models);
  const task = useTask();
  const models = form.models.split(/[\s,]+/).filter(Boolean);
  const server = { url: form.url, models, ...(source !== "none" && { [source]: form[source] }) };
  // A pass counts only for the very address and key that were tested.
  const found = passed?.of === JSON.stringify(server) ? passed.found : undefined;
  const noKeyring = source === "key" && setup?.keyring === false;
  const hasKey = provider?.key === "keyring";

  function change(part: Partial<typeof form>) {
    draft.change(part);
    task.reset();
  }

  async function test(signal: AbortSignal) {
    setPassed(undefined);
    const found = await api<FindingsReply>("POST", "/v1/providers/test", server, signal);
    setPassed({ of: JSON.stringify(server), found });
  }

  async function submit(signal: AbortSignal) {
    if (provider) {
      const changes = { key_env: "", ...server, forget_key: source === "none" };
      await api("PATCH", route`/v1/providers/${provider.name}`, changes, signal);
    } else await api("POST", "/v1/providers", { ...server, name: form.name }, signal);
    saved();
  }

  return (
    <FormDialog
      title={provider ? `Edit ${provider.name}` : "Add a provider"}
      action="Save"
      disabled={(!provider && !found) || noKeyring}
      draft={draft}
      task={task}
      submit={submit}
      extra={
        !provider && (
          <Button icon={PlugZap} busy={task.busy && !found} disabled={!form.url.trim()} onClick={() => task.run(test)}>
            Test connection
          </Button>
        )
      }
    >
      {!provider && (
        <div className="row wrap">
          {setup?.presets.map(({ name, title, url }) => (
            <Button key={name} small onClick={() => change({ name, url })}>
              {title}
            </Button>
          ))}
        </div>
      )}
      <div className="columns narrow-first">
        <TextField
          label="Name"
          name="name"
          required
          disabled={!!provider}
          data-first={!provider || undefined}
          placeholder="lab"
          value={form.name}
          onChange={(name) => change({ name })}
        />
        <TextField
          label="Address"
          name="url"
          required
          data-first
          placeholder="http://127.0.0.1:1234/v1"
          value={form.url}
          onChange={(url) => change({ url })}
        />
      </div>
      <Segments
        label="Where its key comes from"
        choices={KEY_SOURCES}
        value={source}
        onChange={(source) => change({ source })}
      />
      {source === "key" && (
        <TextField
          label="Key"
          name="key"
          required={!hasKey}
          placeholder={hasKey ? "Leave it empty to keep the saved key" : ""}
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
          name="key_env"
          required
          placeholder="LAB_API_KEY"
          hint="Your login shell must export it."
          value={form.key_env}
          onChange={(key_env) => change({ key_env })}
        />
      )}
      <details open={modelsAtFirst}>
        <summary>Models that the server does not list</summary>
        <TextField
          label="Models"
          name="models"
          placeholder="Separated by commas"
          value={form.models}
          onChange={(models) => change({ models })}
        />
      </details>
      {found && <Findings found={found} />}
      {!found && (
        <p className="hint">
          {provider ? "It is tested before it is saved." : "It can be saved once the test has passed."}
        </p>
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
