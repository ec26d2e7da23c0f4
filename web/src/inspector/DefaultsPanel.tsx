import { FolderPlus, Trash2 } from "lucide-react";
import { remove } from "../board/intents";
import { AddProject } from "../dialogs/AddProject";
import { parse } from "../host/ids";
import { nameOf, shortPath, useBoard } from "../host/store";
import { Button } from "../ui/controls";
import { openDialog } from "../ui/state";
import { CardSwitches, PanelHead } from "./parts";

export function DefaultsPanel({ id }: { id: string }) {
  const project = parse(id).key;
  return (
    <>
      <PanelHead title={nameOf(useBoard.getState(), id)} />
      <div className="panel-body">
        <p className="muted">
          Each agent that starts {project ? `in ${shortPath(project)}, or in one of its worktrees,` : "anywhere"} gets
          these arrows. Running agents keep their own.
        </p>
        <CardSwitches source={id} />
      </div>
      <div className="panel-foot">
        {project ? (
          <Button icon={Trash2} onClick={() => remove(id)}>
            Take off the board
          </Button>
        ) : (
          <Button icon={FolderPlus} onClick={() => openDialog(<AddProject />)}>
            Defaults for one project
          </Button>
        )}
      </div>
    </>
  );
}
