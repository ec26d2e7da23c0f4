import { Pencil, Plus, Server, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, route } from "../host/api";
import type { ProviderReply, RemovedReply } from "../host/types";
import { Blank, Button, IconButton, Notice } from "../ui/controls";
import { confirmFirst } from "../ui/Dialog";
import { count } from "../ui/format";
import { useLoad, useTask } from "../ui/hooks";
import { openDialog } from "../ui/state";
import { Findings, ProviderForm } from "./ProviderForm";

export function Providers() {
  const { data: providers, error, reload } = useLoad(() => api<ProviderReply[]>("GET", "/v1/providers"));
  const [warning, setWarning] = useState<string | null>(null);
  async function remove(name: string) {
    setWarning((await api<RemovedReply>("DELETE", route`/v1/providers/${name}`)).warning);
    reload();
  }
  return (
    <div className="settings-page">
      <div className="row">
        <p className="muted grow">
          Your own model servers, for agents and for the observer. No CLI's login is ever sent to one.
        </p>
        <Button look="primary" icon={Plus} onClick={() => openDialog(<ProviderForm saved={reload} />)}>
          Add a provider
        </Button>
      </div>
      <Notice tone="bad">{error}</Notice>
      <Notice tone="warn">{warning}</Notice>
      {providers?.length === 0 && (
        <Blank icon={Server} title="No providers yet">
          Add LM Studio, Ollama, llama.cpp, vLLM, or any server with an OpenAI or Anthropic API.
        </Blank>
      )}
      {providers?.map((provider) => (
        <Saved key={provider.name} provider={provider} changed={reload} remove={() => remove(provider.name)} />
      ))}
    </div>
  );
}

function Saved({
  provider,
  changed,
  remove,
}: {
  provider: ProviderReply;
  changed: () => void;
  remove: () => Promise<void>;
}) {
  const [found, setFound] = useState<ProviderReply>();
  const task = useTask();
  const key = { none: "no key", keyring: "key in the keyring", env: `key from $${provider.key_env}` }[provider.key];
  async function test() {
    setFound(undefined);
    setFound(await api<ProviderReply>("POST", route`/v1/providers/${provider.name}/test`));
    changed();
  }
  function edit() {
    setFound(undefined);
    task.reset();
    openDialog(<ProviderForm provider={provider} saved={changed} />);
  }
  async function askToRemove() {
    const users = await api<string[]>("GET", route`/v1/providers/${provider.name}/users`);
    const used = users.length ? ` It is still used by ${users.join(", ")}.` : "";
    confirmFirst(`Remove ${provider.name}?`, `plugloom forgets its address and its key.${used}`, "Remove", remove);
  }
  return (
    <div className="well stack">
      <div className="row">
        <span className="mark">
          <Server />
        </span>
        <div className="titles">
          <b>{provider.name}</b>
          <span className="cut">
            {provider.url} · {count(provider.models.length, "model")} · {key}
          </span>
        </div>
        <Button small busy={task.busy} onClick={() => task.run(test)}>
          Test connection
        </Button>
        <IconButton icon={Pencil} label={`Edit ${provider.name}`} onClick={edit} />
        <IconButton icon={Trash2} label={`Remove ${provider.name}`} onClick={() => task.run(askToRemove)} />
      </div>
      <Notice tone="bad">{task.error}</Notice>
      {found && <Findings found={found} />}
    </div>
  );
}
