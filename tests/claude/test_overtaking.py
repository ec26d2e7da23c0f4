"""The mod's line to the host, in Node.js, with replies that come in the wrong order."""

import json
import shutil
import subprocess

from tests.rig import ROOT

SCRIPT = """
import { greet, request } from "./host.js";
import { told } from "./state.js";

const open = [], closed = [];
const $ = {
  http: { fetch: (url) => new Promise((resolve) => open.push({ url, resolve })) },
  session: { id: () => "s", info: () => ({}), turns: () => 0, root: () => "/" },
  ui: { invalidate() {}, close: async ({ id }) => closed.push(id) },
};
const pause = () => new Promise(setImmediate);
async function reply(route, version, panes) {
  await pause();
  const [{ resolve }] = open.splice(open.findIndex(({ url }) => url.endsWith(route)), 1);
  resolve({ status: 200, text: JSON.stringify({ version, state: { ...told.state, busy: true, panes } }) });
  await pause();
}

void greet($);
await reply("events", 1, {});
void request($, "command", {});
await reply("events", 3, { radar: [] });
await reply("poll", 2, {});
const afterOlder = [told.version, [...closed]];
await reply("poll", 1, {}); // as from a new host, whose clock was set back
console.log(JSON.stringify([afterOlder, [told.version, closed]]));
"""


def test_a_reply_that_was_overtaken_closes_no_pane(tmp_path):
    mod = shutil.copytree(ROOT / "src/plugloom/adapters/claude/mod", tmp_path / "mod")
    (mod / "package.json").write_text('{"type": "module"}')
    (mod / "launch.js").write_text("export const launch = { patience: 4 };")
    (mod / "scene.js").write_text(SCRIPT)
    done = subprocess.run([ROOT / ".tools/bin/node", mod / "scene.js"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == [[3, []], [1, ["radar"]]]
