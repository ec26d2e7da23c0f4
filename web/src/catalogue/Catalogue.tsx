import { CircleAlert, Plus, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CARD_DRAG } from "../board/Board";
import { usersOf } from "../board/CardNode";
import type { Card, Kind } from "../host/board";
import { nodeId } from "../host/ids";
import { useBoard } from "../host/store";
import { IconButton, Prose } from "../ui/controls";
import { count } from "../ui/format";
import { CardMark, KINDS } from "../ui/marks";
import { openDialog, select, useUi } from "../ui/state";
import { ServerForm } from "./ServerForm";
import { SkillForm } from "./SkillForm";

const SHELVES: { kind: Kind; empty: string; add?: { label: string; form: ReactNode } }[] = [
  { kind: "plugin", empty: "`plugloom new NAME` makes one." },
  { kind: "mcp", empty: "Give running agents tools.", add: { label: "Add an MCP server", form: <ServerForm /> } },
  {
    kind: "skill",
    empty: "Instructions that load when a task matches.",
    add: { label: "Add skills", form: <SkillForm /> },
  },
];

export function Catalogue() {
  const cards = useBoard((board) => board.cards);
  const [query, setQuery] = useState("");
  const found = Object.values(cards)
    .filter((card) => `${card.name} ${card.title} ${card.summary}`.toLowerCase().includes(query.trim().toLowerCase()))
    .sort((a, b) => a.title.localeCompare(b.title));
  return (
    <nav className="catalogue" aria-label="Catalogue">
      <label className="search">
        <Search />
        <input
          id="find-card"
          type="search"
          placeholder="Find a card"
          aria-label="Find a card"
          autoComplete="off"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <kbd>/</kbd>
      </label>
      <div className="shelves">
        {SHELVES.map(({ kind, empty, add }) => {
          const shelf = found.filter((card) => card.kind === kind);
          return (
            <section key={kind} aria-label={KINDS[kind].shelf}>
              <div className="shelf-head">
                <h2>{KINDS[kind].shelf}</h2>
                {add && <IconButton icon={Plus} label={add.label} onClick={() => openDialog(add.form)} />}
              </div>
              {shelf.map((card) => (
                <Item key={card.name} card={card} />
              ))}
              {!shelf.length && (
                <p className="hint">
                  <Prose text={query ? "None matches." : `None yet. ${empty}`} />
                </p>
              )}
            </section>
          );
        })}
      </div>
      <p className="hint catalogue-foot">Drag a card onto the board, or straight onto an agent.</p>
    </nav>
  );
}

function Item({ card }: { card: Card }) {
  const id = nodeId("card", card.name);
  const users = useBoard((board) => usersOf(board, card.name));
  const selected = useUi((ui) => ui.selected === id);
  const trouble = card.error || card.unavailable;
  return (
    <button
      type="button"
      className="shelf-item"
      draggable
      aria-current={selected}
      title={trouble || card.summary}
      onClick={() => select(id)}
      onDragStart={(event) => event.dataTransfer.setData(CARD_DRAG, card.name)}
    >
      <CardMark name={card.name} />
      <span className="titles">
        <b className="cut">{card.title}</b>
        <span className="clamp">{trouble || card.summary}</span>
      </span>
      {trouble ? (
        <CircleAlert className="bad" />
      ) : (
        users > 0 && (
          <span className="badge" title={`On for ${count(users, "agent")}`}>
            {users}
          </span>
        )
      )}
    </button>
  );
}
