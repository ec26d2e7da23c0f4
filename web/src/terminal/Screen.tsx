import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import "./styling";
import { use, useEffect, useRef } from "react";
import { route, socket } from "../host/api";
import { attempt, useUi } from "../ui/state";

const FONT = '"JetBrains Mono", ui-monospace, Menlo, "DejaVu Sans Mono", monospace';
const FINISHED = 4000;
/** Keys wait for the first connection only this long: later, the CLI may be showing a permission dialog. */
const HOLD_MS = 5000;
const HOLD_BYTES = 1 << 16;
/** CLIs take it for a new line, while xterm.js would send Shift+Enter as Enter. */
const ALT_ENTER = "\x1b\r";
/** tmux keeps it for leaving `plugloom attach`, and passes it on when it comes twice. */
const CTRL_B = "\x02";
/** xterm.js measures the font once. */
const fontLoaded = document.fonts.load(`12px ${FONT}`).catch(() => []);

const THEME = {
  background: "#121318",
  foreground: "#dfe1e8",
  cursor: "#dfe1e8",
  selectionBackground: "#3b3f73",
  red: "#f4837d",
  green: "#6fd39b",
  yellow: "#e9c46a",
  blue: "#82aaff",
  magenta: "#cf9df5",
  cyan: "#6ad0dd",
  brightBlack: "#8b8f9e",
};

export function Screen({ agent, name, fontSize }: { agent: string; name: string; fontSize: number }) {
  use(fontLoaded);
  const frame = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const terminal = new Terminal({
      fontFamily: FONT,
      fontSize,
      theme: THEME,
      minimumContrastRatio: 4.5,
      scrollback: 0, // tmux has it
      macOptionClickForcesSelection: true,
      linkHandler: { activate() {} }, // what an agent prints stays text
    });
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.open(element);
    terminal.textarea?.setAttribute("aria-label", `Terminal of ${name}`);
    terminal.attachCustomKeyEventHandler((event) => {
      const newLine = event.key === "Enter" && event.shiftKey;
      if (event.key !== "F6" && !newLine) return true;
      event.preventDefault();
      if (!newLine) element.closest(".terminal-box")?.querySelector("button")?.focus();
      else if (event.type === "keydown") terminal.input(ALT_ENTER);
      return false;
    });
    terminal.parser.registerOscHandler(52, copySelection);
    fit.fit();
    const resizes = new ResizeObserver(() => fit.fit());
    resizes.observe(element);
    const disconnect = connect(terminal, agent);
    return () => {
      resizes.disconnect();
      disconnect();
      terminal.dispose();
    };
  }, [agent, name, fontSize]);

  const wanted = useUi((ui) => ui.typing === agent);
  useEffect(() => {
    if (!wanted) return;
    // It cannot take the focus while a dialog is closing, or while React Flow hides its node to measure it.
    let retry = 0;
    function take() {
      const input = frame.current?.querySelector("textarea");
      input?.focus({ preventScroll: true });
      if (document.activeElement === input) useUi.setState({ typing: null });
      else retry = requestAnimationFrame(take);
    }
    take();
    return () => cancelAnimationFrame(retry);
  }, [wanted]);

  return <div ref={frame} className="screen" />;
}

/** tmux sends what the mouse has selected. Only a moment after the person did something may it reach the clipboard. */
function copySelection(data: string) {
  if (navigator.userActivation.isActive && /^\w*;[\w+/=]+$/.test(data)) {
    const bytes = Uint8Array.from(atob(data.slice(data.indexOf(";") + 1)), (character) => character.charCodeAt(0));
    attempt(navigator.clipboard.writeText(new TextDecoder().decode(bytes)));
  }
  return true;
}

type Keys = Uint8Array<ArrayBuffer>;

/** Keys go out as bytes. The host sends more output only once the last has been drawn. */
function connect(terminal: Terminal, agent: string) {
  let line: WebSocket;
  let retry: number | undefined;
  /** Null once the first attempt has ended either way, so that no key from an outage is replayed. */
  let held: { keys: Keys[]; bytes: number; since?: number } | null = { keys: [], bytes: 0 };
  const send = (data: string | Keys) => line.readyState === WebSocket.OPEN && line.send(data);
  const resize = () => send(JSON.stringify([terminal.cols, terminal.rows]));
  function type(keys: Keys) {
    if (!held) return send(keys);
    held.since ??= Date.now();
    held.bytes += keys.length;
    if (held.bytes <= HOLD_BYTES) held.keys.push(keys);
  }
  /** All or none, as a part of a command is another command. */
  function release() {
    if (held?.since && Date.now() - held.since <= HOLD_MS && held.bytes <= HOLD_BYTES) held.keys.forEach(send);
    held = null;
  }
  function open() {
    line = socket(route`/v1/canvas/agents/${agent}/terminal?columns=${terminal.cols}&rows=${terminal.rows}`);
    line.binaryType = "arraybuffer";
    line.onopen = () => {
      terminal.reset();
      resize();
    };
    line.onmessage = ({ data }) => {
      release(); // not on open: until tmux draws, its terminal is not raw, and would turn Enter into Ctrl+J
      terminal.write(new Uint8Array(data), () => send("next"));
    };
    line.onclose = ({ code }) => {
      held = null;
      if (code !== FINISHED) retry = setTimeout(open, 1000);
    };
  }
  terminal.onData((text) => type(new TextEncoder().encode(text === CTRL_B ? text + text : text)));
  terminal.onBinary((text) => type(Uint8Array.from(text, (character) => character.charCodeAt(0))));
  terminal.onResize(resize);
  open();
  return () => {
    clearTimeout(retry);
    line.onclose = line.onmessage = null;
    line.close();
  };
}
