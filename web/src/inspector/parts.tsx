/** What the panels have in common. */

import { ChevronRight, X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { switchOff, switchOn } from "../board/intents";
import { arrowId, parse } from "../host/ids";
import { approves, arrowOf, nameOf, originOf, useBoard } from "../host/store";
import { IconButton, Prose } from "../ui/controls";
import { Switch } from "../ui/fields";
import { CardMark, KINDS, StatePill } from "../ui/marks";
import { select } from "../ui/state";

/** What had the focus before the inspector, and gets it back. */
let opener: HTMLElement | null = null;

export const focusPanel = () => document.querySelector<HTMLElement>(".panel-head h2")?.focus();

function giveFocusBack() {
  if (document.activeElement === document.body && !document.querySelector(".inspector"))
    opener?.focus({ preventScroll: true });
}

export function PanelHead({ title, before, after }: { title: string; before?: ReactNode; after?: ReactNode }) {
  useEffect(() => {
    const from = document.activeElement as HTMLElement;
    if (from !== document.body && !from.closest(".inspector")) opener = from;
    if (from === document.body || from.matches("button:focus-visible")) focusPanel();
    return () => void requestAnimationFrame(giveFocusBack);
  }, []);
  return (
    <div className="panel-head">
      {before}
      <h2 className="cut grow" tabIndex={-1} title={title}>
        {title}
      </h2>
      {after}
      <IconButton icon={X} label="Close the details" onClick={() => select(null)} />
    </div>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="section">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

/** One possible arrow. `showing` is the end that the panel is not about. */
export function ArrowSwitch({ source, card, showing }: { source: string; card: string; showing: "source" | "card" }) {
  const on = useBoard((board) => !!arrowOf(board, source, card));
  const state = useBoard((board) => arrowOf(board, source, card)?.state);
  const reason = useBoard(
    (board) => arrowOf(board, source, card)?.reason || originOf(board, source, card) || board.cards[card]?.unavailable,
  );
  const [title, name] = [
    useBoard((board) => board.cards[card]?.title ?? card),
    useBoard((board) => nameOf(board, source)),
  ];
  const ended = useBoard((board) => board.agents[parse(source).key]?.status === "ended");
  const danger = useBoard((board) => approves(board, card, state));
  const label = showing === "card" ? title : name;
  return (
    <div className="list-row">
      {showing === "card" && <CardMark name={card} />}
      <div className="titles">
        <b className="cut">{label}</b>
        {reason && (
          <span className="clamp">
            <Prose text={reason} />
          </span>
        )}
      </div>
      {on && (
        <button
          type="button"
          className="to-arrow"
          aria-label={`${label}: ${state ?? "default"}, options`}
          onClick={() => select(arrowId(source, card))}
        >
          <StatePill state={state} danger={danger} />
          <ChevronRight />
        </button>
      )}
      <Switch
        aria-label={`${title} for ${name}`}
        on={on}
        disabled={ended && !on}
        onChange={(now) => (now ? switchOn : switchOff)(source, card)}
      />
    </div>
  );
}

export function CardSwitches({ source }: { source: string }) {
  const cards = Object.values(useBoard((board) => board.cards)).sort((a, b) => a.title.localeCompare(b.title));
  return Object.entries(KINDS).map(([kind, { shelf }]) => {
    const shelved = cards.filter((card) => card.kind === kind);
    return (
      shelved.length > 0 && (
        <Section key={kind} title={shelf}>
          <div className="list">
            {shelved.map((card) => (
              <ArrowSwitch key={card.name} source={source} card={card.name} showing="card" />
            ))}
          </div>
        </Section>
      )
    );
  });
}

export function Traceback({ text }: { text?: string }) {
  if (!text) return null;
  return (
    <details>
      <summary>Traceback</summary>
      <pre>{text}</pre>
    </details>
  );
}
