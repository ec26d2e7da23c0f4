export const count = (number: number, noun: string) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const sentenceCase = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");

/** As in the terminal: `9s`, `4m 05s`, `1h 02m`. */
export function duration(span: number) {
  const [hours, minutes, seconds] = [Math.floor(span / 3600), Math.floor(span / 60) % 60, Math.floor(span) % 60];
  const two = (number: number) => String(number).padStart(2, "0");
  return hours ? `${hours}h ${two(minutes)}m` : minutes ? `${minutes}m ${two(seconds)}s` : `${seconds}s`;
}

export function moment(time: number) {
  const date = new Date(time * 1000);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? ({ second: "2-digit" } as const) : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...day });
}

export const lines = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
