// Draw the host's lines with elements that every Claude surface has.

export const ticks = (lines) => lines.some((line) => line.parts?.some((part) => part.type === "elapsed"));

export function draw({ Box, Text, Button }, lines, press) {
  const text = (part, props, ...children) =>
    h(Text, { ...props, color: part.color, bold: part.bold, dimColor: part.dim }, ...children);
  const piece = (part, props) => text(part, props, part.type === "elapsed" ? elapsed(part.since) : part.text);
  const cut = { wrap: "truncate-end" };

  function row({ parts }) {
    if (!parts.some((part) => part.type === "button")) return h(Text, cut, ...parts.map((part) => piece(part, {})));
    const cells = parts.map((part, i) =>
      part.type === "button"
        ? h(Button, { key: part.id, label: part.label, hotkey: part.key, plain: true, onPress: () => press(part.id) })
        : h(Box, { flexShrink: i === parts.length - 1 ? 1 : 0 }, piece(part, cut)),
    );
    return h(Box, { flexDirection: "row" }, ...cells);
  }

  const drawn = lines.map((line) => (line.type === "row" ? row(line) : text(line, {}, line.text || " ")));
  return h(Box, { flexDirection: "column" }, ...drawn);
}

function elapsed(since) {
  const seconds = Math.floor(Math.abs(Date.now() / 1000 - since));
  const minutes = Math.floor(seconds / 60);
  const two = (n) => String(n % 60).padStart(2, "0");
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${two(minutes)}m`;
  return minutes ? `${minutes}m ${two(seconds)}s` : `${seconds}s`;
}
