/** Draws what a plugin shows. Every string goes in as text. */

import { memo } from "react";
import { create } from "zustand";
import { press } from "../host/actions";
import { useBoard } from "../host/store";
import { isHeld } from "../host/stream";
import type { Drawing, ElapsedPart, RowLine, TextPart } from "../host/types";
import { Button } from "./controls";
import { duration } from "./format";
import { attempt } from "./state";

type Line = Drawing["lines"][number];
type Part = RowLine["parts"][number];

const CARD_CHARACTERS = 48;

const useSecond = create(() => 0);
setInterval(() => document.hidden || isHeld() || useSecond.setState((second) => second + 1), 1000);

export function Elapsed({ since }: { since: number }) {
  useSecond();
  return <time>{duration(Math.abs(Date.now() / 1000 + useBoard.getState().skew - since))}</time>;
}

const styled = ({ color, bold, dim }: TextPart | ElapsedPart) => ({
  "data-color": color,
  "data-bold": bold,
  "data-dim": dim,
});

/** `node` is the agent or card whose buttons these are. */
export const View = memo(function View({ drawing, node }: { drawing: Drawing; node: string }) {
  return (
    <div className="view">
      {drawing.lines.map((line, index) => (
        <ViewLine key={index} line={line} node={node} />
      ))}
      {drawing.more > 0 && <p data-dim>+{drawing.more} more</p>}
    </div>
  );
});

function ViewLine({ line, node }: { line: Line; node: string }) {
  if (line.type === "text") return <p {...styled(line)}>{line.text}</p>;
  if (line.type === "table") return fits(line) ? <ViewTable {...line} /> : <ViewRecords {...line} />;
  const whole = line.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
  const buttons = line.parts.some((part) => part.type === "button");
  return (
    <div className={buttons ? "view-buttons" : "view-row"} title={buttons ? undefined : whole}>
      {line.parts.map((part, index) => (
        <ViewPart key={part.type === "button" ? part.id : index} part={part} node={node} />
      ))}
    </div>
  );
}

function ViewPart({ part, node }: { part: Part; node: string }) {
  if (part.type !== "button")
    return <span {...styled(part)}>{part.type === "text" ? part.text : <Elapsed since={part.since} />}</span>;
  return (
    <Button
      small
      className="button nodrag nokey"
      title={part.label}
      onClick={(event) => {
        event.stopPropagation();
        attempt(press(node, part.id));
      }}
    >
      <span className="cut">{part.label}</span>
    </Button>
  );
}

type Table = { header: string[]; rows: string[][] };

/** Whether its columns have room on a card, if the first one is cut short. */
function fits({ header, rows }: Table) {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  return widths.reduce((sum, width, column) => sum + (column ? width + 2 : Math.min(width, 14)), 0) <= CARD_CHARACTERS;
}

/** A table that is too wide: each row's first cell as a heading, and the others below it with their titles. */
function ViewRecords({ header, rows }: Table) {
  return rows.map(([name, ...cells], index) => (
    <div key={index} className="view-record">
      <b>{name}</b>
      {cells.map(
        (cell, column) =>
          cell && (
            <p key={column}>
              <span data-dim>{header[column + 1]}</span> {cell}
            </p>
          ),
      )}
    </div>
  ));
}

function ViewTable({ header, rows }: Table) {
  const numeric = header.map(
    (_, column) => column > 0 && rows.every((row) => /^[-–−+~≈$]*(\d|$)/.test(row[column] ?? "")),
  );
  return (
    <table>
      <thead>
        <tr>
          {header.map((cell, column) => (
            <th key={column} data-numeric={numeric[column]}>
              {cell}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {row.map((cell, column) => (
              <td key={column} title={column ? undefined : cell} data-numeric={numeric[column]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
