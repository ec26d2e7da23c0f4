import { useState } from "react";
import { api, route } from "../host/api";
import { useBoard } from "../host/store";
import type { AgentReply, ClisReply, NewAgentReply, ProviderFitReply, StartableReply } from "../host/types";
import { goToTerminal } from "../terminal/TerminalBox";
import { Command, Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { Checks, Field, SelectField, Switch, TextField } from "../ui/fields";
import { useLoad } from "../ui/hooks";
import { approvalWarning } from "./DrawArrow";
import { FolderField, useFolder, useLatestFolder } from "./FolderField";

type Choices = {
  cli: string;
  folder: string;
  name: string;
  provider: string;
  model: string;
  cards: string[];
  /** The branch of a new worktree, or null for none. */
  worktree: string | null;
};

const BLANK = { name: "", provider: "", model: "", cards: [], worktree: null };

export function NewAgent() {
  const setup = useLoad(() => api<ClisReply>("GET", "/v1/canvas/clis"));
  const installed = setup.data?.clis.filter((cli) => cli.installed) ?? [];
  const [lastCli] = useState(Object.values(useBoard.getState().agents).at(-1)?.cli ?? "claude");
  const draft = useDraft<Choices>("new agent", { ...BLANK, cli: lastCli, folder: useLatestFolder() });
  const { values: form, change } = draft;
  const branch = form.worktree;
  const [accepted, setAccepted] = useState(false);
  const cli = installed.find((one) => one.name === form.cli) ?? installed[0];
  const found = useFolder(form.folder);
  const where = found?.path || useBoard.getState().home;
  const planned = useLoad(() => api<NewAgentReply>("GET", route`/v1/new-agent?folder=${where}`), where).data;
  const cards = useBoard((board) => board.cards);
  const approving = form.cards.some((name) => cards[name]?.approves);

  async function submit(signal: AbortSignal) {
    const worktree = found?.branch ? (branch ?? "") : "";
    const agent = await api<AgentReply>("POST", "/v1/canvas/agents", { ...form, cli: cli?.name, worktree }, signal);
    goToTerminal(agent.id);
  }

  const byDefault = planned?.arrows.some(({ card }) => cards[card]?.approves);
  const warning = byDefault && <Notice tone="warn">{approvalWarning("By your defaults, the agent")}</Notice>;
  const consent = approving && (
    <Notice tone="warn">
      {approvalWarning("The agent")}
      <label className="row">
        <input type="checkbox" checked={accepted} onChange={() => setAccepted(!accepted)} />I accept that
      </label>
    </Notice>
  );

  return (
    <FormDialog
      title="New agent"
      action="Start"
      danger={approving}
      disabled={!cli || !!setup.data?.obstacle || (approving && !accepted)}
      draft={draft}
      pinned={consent || warning}
      submit={submit}
    >
      <Notice tone="warn">{setup.data?.obstacle ?? setup.error}</Notice>
      {setup.data && !cli && <NoCli clis={setup.data.clis} />}
      <div className="columns">
        <SelectField
          label="CLI"
          choices={Object.fromEntries(
            installed.map((one) => [one.name, one.tested ? one.title : `${one.title} (untested)`]),
          )}
          value={cli?.name ?? ""}
          onChange={(name) => change({ cli: name, provider: "", model: "" })}
        />
        <TextField
          label="Name"
          name="name"
          placeholder="After its repo and branch"
          value={form.name}
          onChange={(name) => change({ name })}
        />
      </div>
      <FolderField
        label="Folder"
        required
        data-first
        value={form.folder}
        found={found}
        onChange={(folder) => change({ folder })}
      />
      <Field label="Work in a new git worktree" hint="Its own checkout, beside the repository." inline>
        {(control) => (
          <Switch
            {...control}
            disabled={!found?.branch}
            on={branch !== null && !!found?.branch}
            onChange={(on) => change({ worktree: on ? "" : null })}
          />
        )}
      </Field>
      {branch !== null && found?.branch && (
        <TextField
          label="Branch"
          name="worktree"
          required
          placeholder="fix-login"
          hint={`A branch that is neither here nor on a remote starts from ${found.branch}.`}
          value={branch}
          onChange={(worktree) => change({ worktree })}
        />
      )}
      {cli && <ModelFields cli={cli} form={form} change={change} />}
      <Arrows planned={planned} chosen={form.cards} onChange={(cards) => change({ cards })} />
      <Notice tone="info">{planned?.notices.join("\n")}</Notice>
    </FormDialog>
  );
}

function NoCli({ clis }: { clis: StartableReply[] }) {
  const install = clis.find((cli) => cli.name === "claude")?.install;
  return (
    <Notice tone="warn">
      None of the CLIs that plugloom knows is on your login shell's PATH. For Claude Code:
      {install && <Command text={install} />}
    </Notice>
  );
}

/** Offers only the providers that this CLI can use. */
function ModelFields({
  cli,
  form,
  change,
}: {
  cli: StartableReply;
  form: Choices;
  change: (part: Partial<Choices>) => void;
}) {
  const saved = useLoad(() => api<ProviderFitReply[]>("GET", route`/v1/providers?cli=${cli.name}`), cli.name);
  const providers = (saved.fresh && saved.data) || [];
  const fitting = providers.filter((provider) => !provider.objection);
  const modelsOf = (name: string) => fitting.find((provider) => provider.name === name)?.models ?? [];
  const unfit = providers.filter((provider) => provider.objection).map((provider) => provider.name);
  return (
    <div className="columns">
      <SelectField
        label="Provider"
        choices={{ "": "The CLI's own", ...Object.fromEntries(fitting.map(({ name }) => [name, name])) }}
        value={form.provider}
        onChange={(provider) => change({ provider, model: modelsOf(provider)[0] ?? "" })}
        hint={saved.error ?? (unfit.length > 0 && `${cli.title} cannot use ${unfit.join(", ")}.`)}
      />
      {form.provider ? (
        <SelectField
          label="Model"
          choices={Object.fromEntries(modelsOf(form.provider).map((id) => [id, id]))}
          value={form.model}
          onChange={(model) => change({ model })}
        />
      ) : (
        <TextField
          label="Model"
          placeholder="The CLI's default"
          disabled={!cli.model_flag}
          value={form.model}
          onChange={(model) => change({ model })}
        />
      )}
    </div>
  );
}

function Arrows({
  planned,
  chosen,
  onChange,
}: {
  planned?: NewAgentReply;
  chosen: string[];
  onChange: (cards: string[]) => void;
}) {
  const cards = useBoard((board) => board.cards);
  const given = new Set(planned?.arrows.map((arrow) => arrow.card));
  const offered = Object.values(cards).filter(
    (card) => !given.has(card.name) && !card.unavailable && !card.schema.required?.length,
  );
  const titles = [...given].map((name) => cards[name]?.title ?? name).join(", ");
  return (
    <Checks
      label="Arrows"
      hint={titles && `It also gets your defaults: ${titles}.`}
      choices={Object.fromEntries(offered.map((card) => [card.name, card.title]))}
      value={chosen}
      onChange={onChange}
    />
  );
}
