/** What a drag, a key or a switch asks for, with a question first where one is due. */

import { DrawArrow } from "../dialogs/DrawArrow";
import { clearAgent, deleteArrow, putArrow, restart } from "../host/actions";
import { parse, parseArrow } from "../host/ids";
import { move } from "../host/positions";
import { arrowOf, nameOf, useBoard } from "../host/store";
import { confirmFirst } from "../ui/Dialog";
import { count } from "../ui/format";
import { attempt, openDialog, select, toast, useUi } from "../ui/state";
import { arrowIds } from "./graph";

export function switchOn(source: string, name: string) {
  const board = useBoard.getState();
  const card = board.cards[name];
  if (card?.approves || card?.schema.required?.length) openDialog(<DrawArrow source={source} card={card} />);
  else attempt(putArrow(source, name));
}

export const switchOff = (source: string, card: string) => attempt(deleteArrow(source, card));

export function restartNow(id: string) {
  const agent = useBoard.getState().agents[id];
  const go = () => restart(id).then(() => toast(`Restarting ${agent?.name}. Its conversation is resumed.`));
  if (!agent || agent.status === "idle") return attempt(go());
  const text = "It is in the middle of a turn, which a restart cuts short. The conversation is resumed.";
  confirmFirst(`Restart ${agent.name}?`, text, "Restart now", go);
}

/** Delete an arrow, clear an ended agent, or take a card off the board with its arrows. */
export function remove(id: string) {
  const board = useBoard.getState();
  const done = () => useUi.getState().selected === id && select(null);
  const arrow = parseArrow(id);
  if (arrow) return attempt(deleteArrow(arrow.source, arrow.card).then(done));
  const { kind, key } = parse(id);
  if (kind === "agent") {
    if (board.agents[key]?.status === "ended") return attempt(clearAgent(key).then(done));
    return toast("A running agent stays on the board. End it in its terminal first.");
  }
  if (kind === "defaults" && !key) return;
  const arrows = arrowIds(board)
    .flatMap((one) => parseArrow(one) ?? [])
    .filter(({ source, target }) => id === source || id === target);
  async function takeOff() {
    await Promise.all(arrows.map(({ source, card }) => deleteArrow(source, card)));
    await gone(() => arrows.every(({ source, card }) => !arrowOf(useBoard.getState(), source, card)));
    await move({ [id]: null });
    done();
  }
  if (!arrows.length) return attempt(takeOff());
  confirmFirst(
    `Take ${nameOf(board, id)} off the board?`,
    `This switches off ${count(arrows.length, "arrow")}.`,
    "Switch off and remove",
    takeOff,
  );
}

/** Wait for the stream, or a node that still had an arrow would be placed again at once. */
async function gone(isGone: () => boolean) {
  for (let tries = 0; tries < 40 && !isGone(); tries++) await new Promise((resolve) => setTimeout(resolve, 50));
}
