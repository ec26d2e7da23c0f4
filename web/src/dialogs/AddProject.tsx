import { nodeIds } from "../board/graph";
import { place, usualSize } from "../board/layout";
import { Refusal } from "../host/api";
import { nodeId } from "../host/ids";
import { move } from "../host/positions";
import { useBoard } from "../host/store";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { select } from "../ui/state";
import { FolderField, lookUp, useFolder, useLatestFolder } from "./FolderField";

export function AddProject() {
  const draft = useDraft("project", { folder: useLatestFolder() });
  const { folder } = draft.values;
  async function submit() {
    const { project, problem } = await lookUp(folder);
    if (!project) throw new Refusal(problem, 0, "folder");
    const [id, board] = [nodeId("defaults", project), useBoard.getState()];
    await move(place([...nodeIds(board), id], board.positions, usualSize));
    select(id);
  }
  return (
    <FormDialog title="Defaults for one project" action="Add to the board" draft={draft} submit={submit}>
      <p className="muted">Arrows from this card go to each new agent in the project, and in all of its worktrees.</p>
      <FolderField
        label="Folder"
        required
        data-first
        value={folder}
        found={useFolder(folder)}
        onChange={(folder) => draft.change({ folder })}
      />
    </FormDialog>
  );
}
