/** The names of what is on the board. They are escaped, because React Flow puts them into selectors. */

export type NodeKind = "agent" | "card" | "defaults";

export const nodeId = (kind: NodeKind, key: string) => `${kind}:${encodeURIComponent(key)}`;
export const arrowId = (source: string, card: string) => `${source}>${nodeId("card", card)}`;

export function parse(node: string) {
  const [kind, key = ""] = node.split(":");
  return { kind: kind as NodeKind, key: decodeURIComponent(key) };
}

/** Null for the id of a node. */
export function parseArrow(id: string) {
  const [source, target] = id.split(">");
  return source && target ? { source, target, card: parse(target).key } : null;
}
