import { memo } from "react";

const SIGNS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** A unified diff. Lines wrap, so that nothing is out of sight, and are numbered where a hunk says how. */
export const Patch = memo(function Patch({ text }: { text: string }) {
  let next = 0;
  const rows = text
    .replace(/\n$/, "")
    .split("\n")
    .map((line, index) => {
      const sign = SIGNS[line.charAt(0)];
      if (sign === "hunk") next = Number(/^@@ -\S+ \+(\d+)/.exec(line)?.[1] ?? 0);
      const number = next && /^[+ ]/.test(line) ? next++ : undefined;
      return (
        <div key={index} data-sign={sign} data-number={number}>
          {line}
        </div>
      );
    });
  return <div className="patch mono">{rows}</div>;
});
