import type { ComponentProps } from "react";
import { api, route } from "../host/api";
import { projectName, shortPath, useBoard } from "../host/store";
import type { FolderReply } from "../host/types";
import { TextField } from "../ui/fields";
import { useLoad } from "../ui/hooks";

export const lookUp = (path: string) => api<FolderReply>("GET", route`/v1/canvas/folder?path=${path}`);
export const useFolder = (path: string) => useLoad(() => lookUp(path), path, { delay: 120 }).data;

/** Where agents have worked, the latest first. */
export function recentFolders() {
  const agents = Object.values(useBoard.getState().agents).sort((a, b) => b.started - a.started);
  return [...new Set(agents.map((agent) => agent.cwd))];
}

/** The latest of those that is still there, as a person would type it. */
export function useLatestFolder() {
  const found = useLoad(async () => {
    for (const folder of recentFolders()) if ((await lookUp(folder)).path) return folder;
    return "";
  });
  return shortPath(found.data ?? "");
}

type Props = ComponentProps<typeof TextField> & { found?: FolderReply };

export function FolderField({ found, ...field }: Props) {
  const repository = found?.branch
    ? `Repository ${projectName(useBoard.getState(), found.project)}, on ${found.branch}.`
    : "Not in a git repository.";
  return (
    <TextField
      name="folder"
      placeholder="~/code/project"
      suggestions={[...new Set([...recentFolders().map(shortPath), ...(found?.suggestions ?? [])])]}
      hint={field.value.trim() && found ? found.problem || repository : "Start typing a path to see its folders."}
      {...field}
    />
  );
}
