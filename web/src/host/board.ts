/** The board as the page holds it. The host's own replies are in `types.ts`, which `script/web` writes. */

import type { ArrowReply, BoardAgent, CardReply, Changes, PlannedArrow } from "./types";

export type Agent = BoardAgent;
export type Status = Agent["status"];
export type State = ArrowReply["state"];
export type Options = ArrowReply["options"];
/** A default arrow has only a card and options, and in a project its origin. */
export type Arrow = Pick<ArrowReply, "card" | "options"> & Partial<ArrowReply & PlannedArrow>;
export type Card = Omit<CardReply, "schema"> & { schema: Schema };
export type Kind = Card["kind"];

type Sections = { [Section in keyof Changes]: Record<string, NonNullable<Changes[Section][string]>> };
export type Board = Omit<Sections, "cards"> & { cards: Record<string, Card> };

/** The part of JSON Schema that the option forms read. */
export type Schema = {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  items?: Schema;
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  $ref?: string;
  $defs?: Record<string, Schema>;
};
