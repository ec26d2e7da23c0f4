/** Where an arrow runs, and where on it its label has room. */

import type { Point } from "../host/types";
import type { Box } from "./layout";

/** As `--handle-top` in the style sheet. */
const HANDLE_TOP = 28;
const HEAD = 9;
const CLEARANCE = 5;
const LEAST_BEND = 30;
const LABEL_HEIGHT = 26;
/** The places that a label may take, as shares of the way, the best first. */
const STOPS = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82];

const middle = (box: Box) => box.x + box.width / 2;

/** A cubic curve between the two sides that face each other. */
export function curve(from: Box, to: Box) {
  const way = middle(from) < middle(to) ? 1 : -1;
  const start = { x: middle(from) + (way * from.width) / 2, y: from.y + HANDLE_TOP };
  const end = { x: middle(to) - way * (to.width / 2 + CLEARANCE + HEAD), y: to.y + HANDLE_TOP };
  const bend = way * Math.max(Math.abs(end.x - start.x) / 2, LEAST_BEND);
  const blend = (t: number, a: number, b: number, c: number, d: number) =>
    (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t ** 2 * c + t ** 3 * d;
  return {
    path: `M${start.x} ${start.y}C${start.x + bend} ${start.y} ${end.x - bend} ${end.y} ${end.x} ${end.y}`,
    head: `M${end.x + way * HEAD} ${end.y}l${-way * HEAD} -4.5v9z`,
    at: (t: number): Point => ({
      x: blend(t, start.x, start.x + bend, end.x - bend, end.x),
      y: blend(t, start.y, start.y, end.y, end.y),
    }),
  };
}

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

type Label = { id: string; from: Box; to: Box; width: number };

/** The centre of each label that finds room clear of the nodes and of the labels before it. */
export function placeLabels(labels: Label[], nodes: Box[]) {
  const taken = [...nodes];
  const places = new Map<string, Point>();
  for (const { id, from, to, width } of labels) {
    const around = ({ x, y }: Point) => ({ x: x - width / 2, y: y - LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT });
    const place = STOPS.map(curve(from, to).at).find((point) => !taken.some((box) => overlap(box, around(point))));
    if (!place) continue;
    places.set(id, place);
    taken.push(around(place));
  }
  return places;
}
