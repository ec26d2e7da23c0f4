// The lines of model/drawing.py, as pieces of styled text.

function duration(seconds) {
  const [s, m, h] = [seconds % 60, (seconds / 60) % 60, seconds / 3600].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return h ? `${h}h ${two(m)}m` : m ? `${m}m ${two(s)}s` : `${s}s`;
}

export function pieces(line) {
  return (line.parts ?? [line]).map((part) => {
    if (part.type === "elapsed") return { ...part, text: duration(Math.abs(Date.now() / 1000 - part.since)) };
    return part.type === "button" ? { text: `[${part.label}]`, color: "cyan" } : part;
  });
}

/** A function to call with the lines on show. It has `redraw` called each second while they hold a clock. */
export function clock(redraw) {
  let timer;
  return (lines) => {
    clearInterval(timer);
    const ticking = lines.some((line) => line.parts?.some((part) => part.type === "elapsed"));
    if (ticking) timer = setInterval(redraw, 1000).unref();
  };
}
