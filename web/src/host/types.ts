/** The JSON of the control API. */

export type Status = "working" | "waiting" | "idle" | "running" | "ended";
export type State = "live" | "partly" | "needs restart" | "unsupported" | "not connected" | "failing";
export type Kind = "plugin" | "mcp" | "skill";
export type Options = Record<string, unknown>;
export type Point = { x: number; y: number };

export type Style = { color?: string; bold?: boolean; dim?: boolean };
export type TextPart = { type: "text"; text: string } & Style;
export type Part =
  TextPart | ({ type: "elapsed"; since: number } & Style) | { type: "button"; id: string; label: string };
export type Line = TextPart | { type: "row"; parts: Part[] } | { type: "table"; header: string[]; rows: string[][] };
export type Drawing = { lines: Line[]; more: number };

/** A default arrow has only a card and options. */
export type Arrow = {
  card: string;
  options: Options;
  state?: State;
  reason?: string;
  traceback?: string;
  band?: Drawing | null;
  pane?: Drawing | null;
};

export type Agent = {
  id: string;
  name: string;
  cli: string;
  title: string;
  status: Status;
  cwd: string;
  root: string;
  project: string;
  branch: string;
  model: string;
  provider: string | null;
  started: number;
  arrows: Arrow[];
  terminal: boolean;
  untested: boolean;
};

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

export type Card = {
  name: string;
  kind: Kind;
  title: string;
  summary: string;
  source: string;
  error: string;
  traceback: string;
  unavailable: string | null;
  approves: boolean;
  schema: Schema;
};

export type Board = {
  agents: Record<string, Agent>;
  cards: Record<string, Card>;
  views: Record<string, Drawing>;
  /** By project. The empty name stands for everywhere. */
  defaults: Record<string, Arrow[]>;
  positions: Record<string, Point>;
};

export type Entry = {
  id: number;
  time: number;
  card: string;
  kind: string;
  reason: string;
  ms: number | null;
  tokens: number | null;
  data: Record<string, unknown> | null;
};

export type Provider = {
  name: string;
  url: string;
  apis: string[];
  models: string[];
  context: Record<string, number>;
  key: "env" | "keyring" | "none";
  key_env: string | null;
  local: boolean;
  clis: string[];
};
