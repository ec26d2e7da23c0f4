// Draws bands and panes at the foot of OpenCode's terminal interface. bridge.mjs sends the lines from its thread.

// @ts-expect-error: the CLI provides this module
import { createElement, insert, setProp } from "@opentui/solid";
// @ts-expect-error: and this one
import { createSignal } from "solid-js";
import { clock, pieces } from "../common/bridge/views.mjs";

const COLORS = {
  red: "error",
  green: "success",
  yellow: "warning",
  blue: "secondary",
  magenta: "accent",
  cyan: "info",
};

function element(tag, props, children) {
  const node = createElement(tag);
  for (const [name, value] of Object.entries(props)) setProp(node, name, value);
  insert(node, children);
  return node;
}

async function tui(api) {
  const bridge = new BroadcastChannel("plugloom");
  const [lines, setLines] = createSignal([]);
  const tick = clock(() => setLines([...lines()]));
  let buttons = [];
  let offered = "";
  let withdraw = () => {};

  function span({ text, color, bold, dim }) {
    const shade = COLORS[color] ?? (dim || color ? "textMuted" : "text");
    return element("span", { style: { fg: api.theme.current[shade], bold } }, text);
  }
  const row = (line) => element("text", { wrapMode: line.type === "row" ? "none" : "word" }, pieces(line).map(span));

  function menu() {
    const onSelect = ({ value }) => {
      api.ui.dialog.clear();
      bridge.postMessage({ name: "press", button: value });
    };
    const options = buttons.map(({ id, label }) => ({ title: label, value: id }));
    api.ui.dialog.replace(() => api.ui.DialogSelect({ title: "Press a button", options, onSelect }));
  }

  function offer(commands) {
    if (offered === JSON.stringify(commands)) return;
    offered = JSON.stringify(commands);
    withdraw();
    const run = (command) => (command === "loom" ? menu() : bridge.postMessage({ name: "command", command }));
    withdraw = api.keymap.registerLayer({
      commands: commands.map(([command, title]) => ({
        namespace: "palette",
        category: "plugloom",
        name: `plugloom.${command}`,
        slashName: command,
        title: title || command,
        run() {
          api.ui.dialog.clear();
          run(command);
        },
      })),
    });
  }

  bridge.onmessage = ({ data }) => {
    if (data.asksForSession) bridge.postMessage({ name: "viewing", session: api.route.current.params?.sessionID });
    else if (data.show) api.route.navigate("session", { sessionID: data.show });
    else draw(data);
  };
  function draw(state) {
    buttons = state.buttons;
    setLines(state.lines);
    tick(state.lines);
    offer([...Object.entries(state.commands), ...(buttons.length ? [["loom", "Press a plugin's button"]] : [])]);
  }
  bridge.postMessage({});
  api.lifecycle.onDispose(() => {
    tick([]);
    bridge.close();
  });
  api.slots.register({
    slots: { app_bottom: () => element("box", { paddingLeft: 2, paddingRight: 2 }, () => lines().map(row)) },
  });
}

export default { id: "plugloom.screen", tui };
