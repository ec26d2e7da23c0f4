/** What a drag, a key or a switch asks for, with a question first where one is due. */

import { DrawArrow } from "../dialogs/DrawArrow";
import { clearAgent, deleteArrow, endAgent, optIn, optOut, putArrow, restart, resumeAgent } from "../host/actions";
import type { Agent, Options } from "../host/board";
import { nodeId, parse, parseArrow } from "../host/ids";
import { move } from "../host/positions";
import { arrowOf, arrowsOf, caughtUp, nameOf, storedArrow, useBoard } from "../host/store";
import { goToTerminal } from "../terminal/TerminalBox";
import { confirmFirst } from "../ui/Dialog";
import { count } from "../ui/format";
import { attempt, openDialog, select, toast, useUi } from "../ui/state";
import { sources } from "./graph";

type Undo = () => void;

const EVERYWHERE = nodeId("defaults", "");

export function switchOn(source: string, name: string, options?: Options) {
  const card = useBoard.getState().cards[name];
  if (card?.approves || (card?.schema.required?.length && !options))
    openDialog(<DrawArrow source={source} card={card} saved={options} />);
  else attempt(putArrow(source, name, options));
}

export function switchOff(source: string, card: string) {
  const board = useBoard.getState();
  const arrow = arrowOf(board, source, card);
  if (!arrow) return;
  const inherited = arrow.origin && (arrow.origin !== "own" || arrowOf(board, EVERYWHERE, card));
  const text = `${nameOf(board, nodeId("card", card))} is switched off for ${nameOf(board, source)}.`;
  attempt((inherited ? keepOut : erase)(source, card).then((undo) => toast(text, { undo })));
}

async function erase(source: string, card: string): Promise<Undo> {
  const options = storedArrow(useBoard.getState(), source, card)?.options;
  await deleteArrow(source, card);
  return () => switchOn(source, card, options);
}

/** Deleting a project's default would not do, where the arrow also comes from elsewhere. */
async function keepOut(source: string, card: string): Promise<Undo> {
  const [project, own] = [parse(source).key, storedArrow(useBoard.getState(), source, card)];
  await optOut(project, card);
  return () => (own ? switchOn(source, card, own.options) : attempt(optIn(project, card)));
}

async function letIn(project: string, card: string): Promise<Undo> {
  await optIn(project, card);
  return () => attempt(optOut(project, card));
}

export function restartNow(id: string) {
  const agent = useBoard.getState().agents[id];
  const go = () => restart(id).then(() => toast(`Restarting ${agent?.name}. Its conversation is resumed.`));
  if (!agent || agent.status === "idle") return attempt(go());
  const text = "It is in the middle of a turn, which a restart cuts short. The conversation is resumed.";
  confirmFirst(`Restart ${agent.name}?`, text, "Restart now", go);
}

export function end({ id, name, status }: Agent) {
  const cut = status === "idle" ? "" : "Whatever it is doing is cut short. ";
  confirmFirst(`End ${name}?`, `${cut}Its CLI closes, and keeps the conversation.`, "End it", () => endAgent(id));
}

export async function resume(ended: string) {
  const { id, started } = await resumeAgent(ended);
  await caughtUp((board) => board.agents[id]?.started === started);
  goToTerminal(id);
}

/** Delete an arrow, clear an ended agent, or take a card or a project off the board with its arrows. */
export function remove(id: string) {
  const arrow = parseArrow(id);
  const { kind, key } = parse(id);
  if (arrow) {
    switchOff(arrow.source, arrow.card);
    deselect(id);
  } else if (kind === "agent") removeAgent(key);
  else if (kind === "card") removeCard(key);
  else if (key) removeProject(key);
}

function removeAgent(id: string) {
  const agent = useBoard.getState().agents[id];
  if (agent?.status !== "ended") return toast("A running agent stays on the board. End it first.");
  const text = "Its arrows and their options are forgotten. The CLI keeps the conversation.";
  confirmFirst(`Clear ${agent.name}?`, text, "Clear", () => clearAgent(id));
}

function removeCard(card: string) {
  const board = useBoard.getState();
  const users = () => sources(useBoard.getState()).filter((source) => arrowOf(useBoard.getState(), source, card));
  const steps = users().flatMap((source) => {
    const origin = arrowOf(board, source, card)?.origin;
    return origin === "everywhere" ? [] : () => (origin === "folder" ? keepOut : erase)(source, card);
  });
  takeOff(nodeId("card", card), `This switches off ${count(users().length, "arrow")}.`, steps, () => !users().length);
}

function removeProject(project: string) {
  const [board, id] = [useBoard.getState(), nodeId("defaults", project)];
  const steps = [
    ...(board.defaults[project] ?? []).map(
      ({ card }) =>
        () =>
          erase(id, card),
    ),
    ...(board.plans[project]?.opted_out ?? []).map((card) => () => letIn(project, card)),
  ];
  const general = arrowsOf(board, EVERYWHERE).map(({ card }) => nameOf(board, nodeId("card", card)));
  const text = `Its new agents then follow the defaults for everywhere: ${general.join(", ") || "none"}.`;
  takeOff(id, text, steps, () => {
    const { defaults, plans } = useBoard.getState();
    return !defaults[project] && !plans[project]?.opted_out.length;
  });
}

/** `isBare` tells when the stream has caught up: a node that still had an arrow would be placed again at once. */
function takeOff(id: string, warning: string, steps: (() => Promise<Undo>)[], isBare: () => boolean) {
  const board = useBoard.getState();
  async function go() {
    const undos = await Promise.all(steps.map((step) => step()));
    await caughtUp(isBare);
    await move({ [id]: null });
    deselect(id);
    function undo() {
      attempt(move({ [id]: board.positions[id] ?? null }));
      for (const undoStep of undos) undoStep();
    }
    toast(`${nameOf(board, id)} is off the board.`, { undo });
  }
  if (steps.length) confirmFirst(`Take ${nameOf(board, id)} off the board?`, warning, "Take it off", go);
  else attempt(go());
}

function deselect(id: string) {
  if (useUi.getState().selected === id) select(null);
}
