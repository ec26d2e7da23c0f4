import { FolderField, useFolder, useLatestFolder } from "../dialogs/FolderField";
import { api } from "../host/api";
import { shortPath } from "../host/store";
import type { FoundServerReply, ImportReply } from "../host/types";
import { Notice, Prose } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { TextField } from "../ui/fields";
import { count } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { toast } from "../ui/state";

export function ImportServers() {
  const fields = { text: "", cwd: useLatestFolder() || "~", ticks: {} as Record<string, boolean> };
  const draft = useDraft("import", fields, { secret: true });
  const { text, cwd, ticks } = draft.values;
  const folder = useFolder(cwd);
  const asked = text.trim() ? { text } : { cwd };
  const ask = (names?: string[], signal?: AbortSignal) =>
    api<ImportReply>("POST", "/v1/mcp/import", { ...asked, names }, signal);
  const { data, error, fresh, reload } = useLoad(() => ask(), JSON.stringify(asked), { delay: 250 });
  const isTicked = ({ name, problem, off }: FoundServerReply) => !problem && (ticks[name] ?? !off);
  const chosen = [...new Set(data?.found.filter(isTicked).map(({ name }) => name))];

  async function submit(signal: AbortSignal) {
    const { found } = await ask(chosen, signal);
    const added = found.filter((server) => server.added).map(({ name }) => name);
    const failed = found.filter(({ name }) => chosen.includes(name) && !added.includes(name));
    if (!failed.length) return toast(`Added ${count(added.length, "server")}.`);
    reload();
    const done = added.length ? [`Added ${added.join(", ")}.`] : [];
    throw new Error([...done, ...failed.map(({ name, problem }) => `${name} was not added. ${problem}`)].join("\n"));
  }

  return (
    <FormDialog
      title="Import MCP servers"
      action={`Add ${count(chosen.length, "server")}`}
      disabled={!fresh || !chosen.length}
      draft={draft}
      submit={submit}
    >
      <TextField
        label="Paste JSON"
        name="text"
        rows={3}
        className="mono"
        data-first
        placeholder={'{"mcpServers": {…}}'}
        hint="Or leave it empty for the servers that your CLIs have. Their files are only read."
        value={text}
        error={text.trim() && error}
        onChange={(text) => draft.change({ text })}
      />
      {!text.trim() && (
        <FolderField
          label="Project to look in"
          name="cwd"
          hint="Its servers are listed with those that you have everywhere."
          value={cwd}
          found={folder}
          error={error}
          onChange={(cwd) => draft.change({ cwd })}
        />
      )}
      <Notice tone="warn">{data?.notes.join("\n")}</Notice>
      {data?.found.length === 0 && <p className="muted">No servers were found.</p>}
      {!!data?.found.length && (
        <div className="list">
          {data.found.map((server) => (
            <label key={`${server.source} ${server.name}`} className="list-row">
              <input
                type="checkbox"
                disabled={!!server.problem}
                checked={isTicked(server)}
                onChange={({ target }) => draft.change({ ticks: { ...ticks, [server.name]: target.checked } })}
              />
              <Found {...server} />
            </label>
          ))}
        </div>
      )}
    </FormDialog>
  );
}

function Found({ name, source, target, problem, off, dropped }: FoundServerReply) {
  return (
    <span className="titles">
      <b>{name}</b>
      {problem ? (
        <span>
          <Prose text={problem} />
        </span>
      ) : (
        <span className="clamp">{`${target} · ${shortPath(source)}`}</span>
      )}
      {off && <span>It is switched off there.</span>}
      {dropped.length > 0 && <span>Not carried over: {dropped.join(", ")}.</span>}
    </span>
  );
}
