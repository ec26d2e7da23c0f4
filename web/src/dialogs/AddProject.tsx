import { useState } from "react";
import { nodeIds } from "../board/graph";
import { place, usualSize } from "../board/layout";
import { nodeId } from "../host/ids";
import { move } from "../host/positions";
import { shortPath, useBoard } from "../host/store";
import { FormDialog } from "../ui/Dialog";
import { select } from "../ui/state";
import { FolderField, lookUp, recentFolders, useFolder } from "./FolderField";

export function AddProject() {
  const [folder, setFolder] = useState(shortPath(recentFolders()[0] ?? ""));
  async function submit() {
    const { project, problem } = await lookUp(folder);
    if (!project) throw new Error(problem);
    const [id, board] = [nodeId("defaults", project), useBoard.getState()];
    await move(place([...nodeIds(board), id], board.positions, usualSize));
    select(id);
  }
  return (
    <FormDialog title="Defaults for one project" action="Add to the board" submit={submit}>
      <p className="muted">Arrows from this card go to each new agent in the project, and in all of its worktrees.</p>
      <FolderField value={folder} found={useFolder(folder)} onChange={setFolder} />
    </FormDialog>
  );
}
