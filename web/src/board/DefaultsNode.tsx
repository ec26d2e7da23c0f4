import type { NodeProps } from "@xyflow/react";
import { FolderPlus } from "lucide-react";
import { AddProject } from "../dialogs/AddProject";
import { parse } from "../host/ids";
import { arrowsOf, projectName, shortPath, useBoard } from "../host/store";
import { IconButton } from "../ui/controls";
import { openDialog } from "../ui/state";
import { Chips, Handles, OWN_INPUT } from "./parts";

export function DefaultsNode({ id }: NodeProps) {
  const project = parse(id).key;
  const arrows = useBoard((board) => arrowsOf(board, id));
  const name = useBoard((board) => projectName(board, project));
  return (
    <div className="node defaults">
      <div className="node-head">
        <div className="titles">
          <h2>New agents</h2>
          <p className="cut" title={shortPath(project)}>
            start with these arrows, <b>{project ? `in ${name}` : "everywhere"}</b>
          </p>
        </div>
        {!project && (
          <span {...OWN_INPUT}>
            <IconButton icon={FolderPlus} label="Defaults for one project" onClick={() => openDialog(<AddProject />)} />
          </span>
        )}
      </div>
      <Chips source={id} arrows={arrows} />
      <Handles type="source" />
    </div>
  );
}
