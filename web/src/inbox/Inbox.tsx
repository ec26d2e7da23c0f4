import { Inbox as InboxIcon } from "lucide-react";
import { useEffect, useLayoutEffect } from "react";
import { useShallow } from "zustand/shallow";
import { useBoard } from "../host/store";
import { Blank } from "../ui/controls";
import { isPlainKey } from "../ui/keys";
import { StatusPill } from "../ui/marks";
import { Elapsed } from "../ui/View";
import { holdsUp, type Item, KINDS, oldestFirst, openItem, useOpened, whoAsks } from "./items";
import { OpenItem } from "./OpenItem";
import { Steering } from "./Steering";

const STEPS: Record<string, number> = { j: 1, k: -1 };

/** A row only opens its item. Answers are given beside the list, where nothing moves. */
export function Inbox() {
  const items = useBoard(useShallow(oldestFirst));
  const opened = useOpened((state) => state.item);
  useLayoutEffect(beginWithOldest, []);
  useEffect(() => {
    addEventListener("keydown", step);
    return () => removeEventListener("keydown", step);
  }, []);
  return (
    <main className="split" aria-label="Inbox" data-open={!!opened}>
      <div className="split-list">
        <section className="section" aria-label="Waiting for you">
          <h3>Waiting for you</h3>
          {!items.length && <p className="muted">Nothing waits for you.</p>}
          {items.map((item) => (
            <Row key={item.id} item={item} current={item.id === opened?.id} />
          ))}
        </section>
        <Agents />
      </div>
      <div className="split-detail">
        {opened ? (
          <OpenItem key={opened.id} opened={opened} />
        ) : (
          <Blank icon={InboxIcon} title={items.length ? "Choose an item" : "All clear"}>
            Permission dialogs, questions, plans and finished turns of all your agents come here.
          </Blank>
        )}
      </div>
    </main>
  );
}

function beginWithOldest() {
  const board = useBoard.getState();
  if (board.inbox[useOpened.getState().item?.id ?? ""]) return;
  const hidesList = matchMedia("(max-width: 700px)").matches;
  useOpened.setState({ item: hidesList ? undefined : oldestFirst(board)[0] });
}

/** After an item that has closed, either key goes to the oldest. */
function step(event: KeyboardEvent) {
  const by = STEPS[event.key];
  if (!by || !isPlainKey(event)) return;
  const items = oldestFirst(useBoard.getState());
  const place = items.findIndex(({ id }) => id === useOpened.getState().item?.id);
  const next = items[place < 0 ? 0 : place + by];
  if (next) openItem(next.id);
}

function Row({ item, current }: { item: Item; current: boolean }) {
  return (
    <button type="button" className="pick" aria-current={current} onClick={() => openItem(item.id)}>
      <span className="row">
        <b className="cut grow">{whoAsks(item)}</b>
        <span className="tag" data-urgent={holdsUp(item)}>
          {KINDS[item.kind]}
        </span>
        <span className="hint">
          <Elapsed since={item.since} />
        </span>
      </span>
      <span className="clamp muted">{item.text}</span>
    </button>
  );
}

function Agents() {
  const agents = useBoard(useShallow((board) => Object.values(board.agents).filter((one) => one.status !== "ended")));
  if (!agents.length) return null;
  return (
    <section className="section" aria-label="Agents">
      <h3>Agents</h3>
      {agents.map((agent) => (
        <div key={agent.id} className="steered">
          <div className="row">
            <b className="cut grow">{agent.name}</b>
            <StatusPill status={agent.status} />
          </div>
          {agent.task && <p className="cut muted">{agent.task}</p>}
          <div className="row wrap">
            <Steering agent={agent} />
          </div>
        </div>
      ))}
    </section>
  );
}
