/** What a drag, a key or a switch asks for, with a question first where one is due. */

import { DrawArrow } from "../dialogs/DrawArrow";
import { clearAgent, deleteArrow, putArrow, restart } from "../host/actions";
import { nodeId, parse, parseArrow } from "../host/ids";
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

type Ends = { source: string; card: string };

/** Deletes arrows, and gives what draws them again with their options. One that approves asks again first. */
async function deleteArrows(arrows: Ends[]) {
  const board = useBoard.getState();
  const deleted = arrows.map((ends) => ({ ...ends, options: arrowOf(board, ends.source, ends.card)?.options }));
  await Promise.all(arrows.map(({ source, card }) => deleteArrow(source, card)));
  return () => {
    for (const { source, card: name, options } of deleted) {
      const card = useBoard.getState().cards[name];
      if (card?.approves) openDialog(<DrawArrow source={source} card={card} saved={options} />);
      else attempt(putArrow(source, name, options));
    }
  };
}

export function switchOff(source: string, card: string) {
  const board = useBoard.getState();
  if (!arrowOf(board, source, card)) return;
  const text = `${nameOf(board, nodeId("card", card))} is switched off for ${nameOf(board, source)}.`;
  attempt(deleteArrows([{ source, card }]).then((undo) => toast(text, { undo })));
}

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
  if (arrow) {
    switchOff(arrow.source, arrow.card);
    return done();
  }
  const { kind, key } = parse(id);
  if (kind === "agent") {
    if (board.agents[key]?.status !== "ended") return toast("A running agent stays on the board. End it first.");
    const text = "Its arrows and their options are forgotten. The CLI keeps the conversation.";
    return confirmFirst(`Clear ${nameOf(board, id)}?`, text, "Clear", () => clearAgent(key));
  }
  if (kind === "defaults" && !key) return;
  const arrows = arrowIds(board)
    .flatMap((one) => parseArrow(one) ?? [])
    .filter(({ source, target }) => id === source || id === target);
  async function takeOff() {
    const redraw = await deleteArrows(arrows);
    await gone(() => arrows.every(({ source, card }) => !arrowOf(useBoard.getState(), source, card)));
    await move({ [id]: null });
    done();
    const undo = () => attempt(move({ [id]: board.positions[id] ?? null }).then(redraw));
    toast(`${nameOf(board, id)} is off the board.`, { undo });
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
