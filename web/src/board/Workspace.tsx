import { ReactFlowProvider } from "@xyflow/react";
import { Catalogue } from "../catalogue/Catalogue";
import { useBoard } from "../host/store";
import { Inspector } from "../inspector/Inspector";
import { EnlargedTerminal } from "../terminal/TerminalBox";
import { usePreferences } from "../ui/preferences";
import { useUi } from "../ui/state";
import { Board } from "./Board";
import { Welcome } from "./Welcome";

/** The board, with the catalogue on its left and the details on its right. */
export function Workspace() {
  const away = useBoard((board) => board.link === "away");
  const catalogue = usePreferences((preferences) => preferences.catalogue);
  const enlarged = useUi((ui) => ui.enlarged);
  return (
    <div className="workspace" data-away={away}>
      <div className="panes" inert={!!enlarged}>
        {catalogue && <Catalogue />}
        <div className="stage">
          <Welcome />
          <ReactFlowProvider>
            <Board />
          </ReactFlowProvider>
        </div>
        <Inspector />
      </div>
      {enlarged && <EnlargedTerminal agent={enlarged} />}
    </div>
  );
}
