/** The rules files that the editor offers, and who uses each. */

import type { Board } from "../../host/board";
import { lastPart, projectName, shortPath, useBoard } from "../../host/store";
import { rulesAction, unsavedFiles } from "./drafts";

export type File = {
  path: string;
  kind: "default" | "project" | "hookify" | "pack" | "arrow" | "other";
  folder?: string;
};

/** The files of every project on the board, those that arrows name, those with unsaved edits, and the `wanted` one. */
export async function listFiles(wanted?: string) {
  const { agents, defaults } = useBoard.getState();
  const folders = new Set(["", ...Object.values(agents).map((agent) => agent.root), ...Object.keys(defaults)]);
  const ask = async (folder: string) =>
    (await rulesAction<File[]>("list_files", { folder })).map((file) =>
      ["project", "hookify"].includes(file.kind) ? { ...file, folder } : file,
    );
  const listed = (await Promise.all([...folders].map(ask))).flat();
  const arrows = [...Object.values(agents).flatMap((agent) => agent.arrows), ...Object.values(defaults).flat()];
  const named = arrows.flatMap(({ card, options }): File[] =>
    card === "reminders" && options.file ? [{ path: String(options.file), kind: "arrow" }] : [],
  );
  const all = [...listed, ...named, ...unsavedFiles()];
  if (wanted) all.push({ path: wanted, kind: "other" });
  const files = all.filter((file, index) => all.findIndex(({ path }) => path === file.path) === index);
  return files.sort((a, b) => Number(a.kind === "pack") - Number(b.kind === "pack"));
}

export function titleOf({ kind, path, folder = "" }: File) {
  const project = projectName(useBoard.getState(), folder);
  return {
    default: "Your rules, for every project",
    project: `Project ${project}`,
    hookify: `Project ${project}: ${lastPart(path)}`,
    arrow: `An arrow's own: ${path.split("/").slice(-2).join("/")}`,
    other: shortPath(path),
    pack: `Starter pack: ${lastPart(path).replace(".json", "")} (read-only)`,
  }[kind];
}

/** The names of the running agents whose Reminders arrow reads this file. */
export function readersOf(board: Board, { kind, path, folder }: File) {
  const readers = Object.values(board.agents).filter(({ status, arrows, root }) => {
    const options = arrows.find(({ card }) => card === "reminders")?.options;
    if (!options || status === "ended") return false;
    if (options.file === path) return true;
    if (options.inherit === false || (kind === "hookify" && options.hookify === "off")) return false;
    return kind === "default" || root === folder;
  });
  return readers.map((agent) => agent.name);
}
