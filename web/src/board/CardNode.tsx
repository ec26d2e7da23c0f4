import type { NodeProps } from "@xyflow/react";
import { memo } from "react";
import type { Board } from "../host/board";
import { parse } from "../host/ids";
import { useBoard } from "../host/store";
import type { Drawing } from "../host/types";
import { count } from "../ui/format";
import { CardMark, KINDS } from "../ui/marks";
import { View } from "../ui/View";
import { Handles } from "./parts";

const ROWS = 4;

export const CardNode = ({ id }: NodeProps) => <CardFace id={id} />;

export const usersOf = (board: Board, card: string) =>
  Object.values(board.agents).filter(
    (agent) => agent.status !== "ended" && agent.arrows.some((arrow) => arrow.card === card),
  ).length;

const CardFace = memo(function CardFace({ id }: { id: string }) {
  const name = parse(id).key;
  const card = useBoard((board) => board.cards[name]);
  const view = useBoard((board) => board.views[name]);
  const users = useBoard((board) => usersOf(board, name));
  const trouble = card ? card.error || card.unavailable : "This card is no longer installed.";
  return (
    <div className="node card">
      <div className="node-head">
        <CardMark name={name} />
        <div className="titles">
          <h2 className="cut">{card?.title ?? name}</h2>
          <p className="cut">
            {KINDS[card?.kind ?? "plugin"].one} · {users ? count(users, "agent") : "not in use"}
          </p>
        </div>
      </div>
      {trouble && (
        <div className="node-section trouble">
          <p className="clamp">{trouble}</p>
        </div>
      )}
      {!!view?.lines.length && (
        <div className="node-section">
          <View drawing={shortened(view)} node={id} />
        </div>
      )}
      <Handles type="target" />
    </div>
  );
});

/** With thirty agents, a table with a row for each would be most of the board. The inspector shows all of it. */
function shortened({ lines, more }: Drawing): Drawing {
  const kept = lines.slice(0, 2 * ROWS).flatMap((line): Drawing["lines"] => {
    if (line.type !== "table" || line.rows.length <= ROWS) return [line];
    const rest = { type: "text", text: `+${line.rows.length - ROWS} more`, dim: true } as const;
    return [{ ...line, rows: line.rows.slice(0, ROWS) }, rest];
  });
  return { lines: kept, more: more + Math.max(lines.length - 2 * ROWS, 0) };
}
