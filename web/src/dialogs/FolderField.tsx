import { api, route } from "../host/api";
import { lastPart, shortPath, useBoard } from "../host/store";
import { TextField } from "../ui/fields";
import { useLoad } from "../ui/hooks";

export type Folder = { suggestions: string[]; problem?: string; path?: string; project?: string; branch?: string };

export const lookUp = (path: string) => api<Folder>("GET", route`/v1/canvas/folder?path=${path}`);
export const useFolder = (path: string) => useLoad(() => lookUp(path), path, { delay: 120 }).data;

/** Where agents have worked, the latest first. */
export function recentFolders() {
  const agents = Object.values(useBoard.getState().agents).sort((a, b) => b.started - a.started);
  return [...new Set(agents.map((agent) => agent.cwd))];
}

type Props = { value: string; found?: Folder; onChange: (path: string) => void };

export function FolderField({ value, found, onChange }: Props) {
  const repository = found?.branch
    ? `Repository ${lastPart(found.project ?? "")}, on ${found.branch}.`
    : "Not in a git repository.";
  return (
    <TextField
      label="Folder"
      required
      data-first
      placeholder="~/code/project"
      value={value}
      onChange={onChange}
      suggestions={[...new Set([...recentFolders().map(shortPath), ...(found?.suggestions ?? [])])]}
      hint={value && found ? (found.problem ?? repository) : "Start typing a path to see its folders."}
    />
  );
}
