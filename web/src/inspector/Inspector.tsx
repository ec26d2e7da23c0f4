/** The side panel for whatever is selected. With its switches, the keyboard can do all that a drag can. */

import { useEffect } from "react";
import { usersOf } from "../board/CardNode";
import type { Board } from "../host/board";
import { parse, parseArrow } from "../host/ids";
import { useBoard } from "../host/store";
import { select, useUi } from "../ui/state";
import { AgentPanel } from "./AgentPanel";
import { ArrowPanel } from "./ArrowPanel";
import { CardPanel } from "./CardPanel";
import { DefaultsPanel } from "./DefaultsPanel";

const PANELS = { agent: AgentPanel, card: CardPanel, defaults: DefaultsPanel };

function exists(board: Board, id: string) {
  const { kind, key } = parse(parseArrow(id)?.source ?? id);
  if (kind === "card") return !!board.cards[key] || usersOf(board, key) > 0;
  return kind === "defaults" || !!board.agents[key];
}

export function Inspector() {
  const selected = useUi((ui) => ui.selected);
  const there = useBoard((board) => !!selected && exists(board, selected));
  // What was just added may be selected before the stream brings it, so only what has been there can go.
  useEffect(() => {
    if (there && selected)
      return () =>
        void (exists(useBoard.getState(), selected) || useUi.getState().selected !== selected || select(null));
  }, [selected, there]);
  if (!selected || !there) return null;
  const arrow = parseArrow(selected);
  const Panel = PANELS[parse(selected).kind];
  return (
    // A click on it takes the focus, so that Backspace is not read as a key on the board.
    <aside className="inspector" aria-label="Details" tabIndex={-1}>
      {arrow ? <ArrowPanel key={selected} {...arrow} /> : <Panel key={selected} id={selected} />}
    </aside>
  );
}
