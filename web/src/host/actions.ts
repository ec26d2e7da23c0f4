/** What a person does to the board. Each result comes back on the stream. */

import { api, type Refusal, route } from "./api";
import type { Options } from "./board";
import { parse } from "./ids";
import type { AgentReply, SaidReply } from "./types";

function arrowPath(source: string, card: string) {
  const { kind, key } = parse(source);
  if (kind === "agent") return route`/v1/agents/${key}/arrows/${card}`;
  return key ? route`/v1/defaults/${card}?project=${key}` : route`/v1/defaults/${card}`;
}

/** What another tab or a second click has deleted already is no failure. */
function ifAlreadyGone(refusal: Refusal) {
  if (refusal.status !== 404) throw refusal;
}

export const putArrow = (source: string, card: string, options: Options = {}, signal?: AbortSignal) =>
  api<{ options: Options }>("PUT", arrowPath(source, card), { options }, signal);

export const deleteArrow = (source: string, card: string) =>
  api("DELETE", arrowPath(source, card)).catch(ifAlreadyGone);

/** Keep a card from a project's new agents, whatever the defaults for everywhere say. */
export const optOut = (project: string, card: string) => api("PUT", route`/v1/opt-outs/${card}?project=${project}`);

export const optIn = (project: string, card: string) =>
  api("DELETE", route`/v1/opt-outs/${card}?project=${project}`).catch(ifAlreadyGone);

export const restart = (agent: string) => api("POST", route`/v1/agents/${agent}/restart`, { now: true });

export const endAgent = (agent: string) => api("POST", route`/v1/agents/${agent}/end`);

export const resumeAgent = (agent: string) => api<AgentReply>("POST", route`/v1/canvas/agents/${agent}/resume`);

export const clearAgent = (agent: string) => api("DELETE", route`/v1/agents/${agent}`).catch(ifAlreadyGone);

/** It is refused if that item has closed. */
export const answer = (item: string, choices: string[] | string[][], message: string) =>
  api("POST", route`/v1/inbox/${item}/answer`, { choices, message });

export const say = (agent: string, text: string) => api<SaidReply>("POST", route`/v1/agents/${agent}/say`, { text });

export const interrupt = (agent: string) => api("POST", route`/v1/agents/${agent}/interrupt`);

export function press(node: string, button: string) {
  const { kind, key } = parse(node);
  return api("POST", route`/v1/${`${kind}s`}/${key}/press`, { button });
}

export const cardAction = <T>(card: string, name: string, body: unknown, signal?: AbortSignal) =>
  api<T>("POST", route`/v1/cards/${card}/actions/${name}`, body, signal);
