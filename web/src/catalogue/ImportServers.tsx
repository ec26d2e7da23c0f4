import { useState } from "react";
import { recentFolders } from "../dialogs/FolderField";
import { api } from "../host/api";
import { shortPath } from "../host/store";
import type { ImportReply } from "../host/types";
import { Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { TextField } from "../ui/fields";
import { count } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { toast } from "../ui/state";

export function ImportServers() {
  const [text, setText] = useState("");
  const [unticked, setUnticked] = useState<string[]>([]);
  const ask = (names?: string[]) =>
    api<ImportReply>("POST", "/v1/mcp/import", {
      text: text.trim() || undefined,
      cwd: recentFolders()[0],
      names,
    });
  const { data, error, fresh, reload } = useLoad(() => ask(), text, { delay: text ? 300 : 0 });
  const chosen =
    data?.found.filter(({ name, problem }) => !problem && !unticked.includes(name)).map(({ name }) => name) ?? [];

  async function submit() {
    const { found } = await ask(chosen);
    const failed = found.find(
      ({ name }) => chosen.includes(name) && !found.some((one) => one.name === name && one.added),
    );
    if (!failed) return toast(`Added ${count(chosen.length, "server")}.`);
    reload();
    throw new Error(`${failed.name} was not added. ${failed.problem ?? ""}`);
  }

  return (
    <FormDialog
      title="Import MCP servers"
      action={`Add ${count(chosen.length, "server")}`}
      disabled={!fresh || !chosen.length}
      submit={submit}
    >
      <TextField
        label="Paste JSON"
        rows={4}
        className="mono"
        data-first
        placeholder={'{"mcpServers": {…}}'}
        hint="Or leave it empty for the servers that your CLIs have. Their files are only read."
        value={text}
        onChange={setText}
      />
      <Notice tone="bad">{error}</Notice>
      <Notice tone="warn">{data?.notes.join("\n")}</Notice>
      {data?.found.length === 0 && <p className="muted">No servers were found.</p>}
      {!!data?.found.length && (
        <div className="list">
          {data.found.map(({ name, source, target, problem }) => (
            <label key={`${source} ${name}`} className="list-row">
              <input
                type="checkbox"
                disabled={!!problem}
                checked={!problem && chosen.includes(name)}
                onChange={({ target }) =>
                  setUnticked(target.checked ? unticked.filter((one) => one !== name) : [...unticked, name])
                }
              />
              <span className="titles">
                <b>{name}</b>
                <span className="clamp">{problem ?? `${target} · ${shortPath(source)}`}</span>
              </span>
            </label>
          ))}
        </div>
      )}
    </FormDialog>
  );
}
