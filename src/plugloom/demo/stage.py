"""What the tour plays on: a host and two real CLIs in a sandbox, and a model that follows a script."""

import shutil
import time
from typing import Any

import httpx2

from plugloom.model.errors import Refused
from plugloom.testing.clis import CLIS
from plugloom.testing.model import Request, ScriptedModel, read, shell, subagent
from plugloom.testing.model.replies import Step
from plugloom.testing.sandbox import Sandbox
from plugloom.testing.terminal import Terminal

REMINDER = "The tests write to build/. Do not commit that folder."
RULES = {
    "rules": [
        {
            "name": "build-folder",
            "tool": "Bash(sh test.sh*)",
            "message": {"target": "suffix_system", "content": REMINDER},
        }
    ]
}
PROMPTS = ("run the tests", "survey the code", "show the history", "stamp the release", "tidy up")
DRAFT = "An idea that is in no commit.\n"


class Stage:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.model = sandbox, sandbox.model
        if not self.has("claude"):
            raise Refused(
                "The demo runs the real Claude Code. Install it with\n  npm install -g @anthropic-ai/claude-code"
            )
        self.second = next(filter(self.has, ("codex", "opencode", "qwen")), "claude")
        sandbox.prepare(self.second)
        sandbox.prepare("claude", {"permissions": {"allow": ["Bash(sh test.sh)", "Bash(sleep:*)"]}})
        sandbox.write("rules.json", RULES)
        sandbox.write("test.sh", "echo '12 passed'\n")
        for name in ("cart", "checkout", "prices"):
            sandbox.write(f"src/{name}.py", f'"""The shop\'s {name}."""\n')
            sandbox.run(["sh", "-c", f"git add . && git commit -qm 'Add the {name}'"], check=True)
        _write_script(self.model, sandbox)
        self.address = sandbox.plugloom("open", "--print").strip()

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self.sandbox.env["PATH"]) is not None

    def api(self, method: str, path: str, body: object = None) -> Any:
        url, _, token = self.address.partition("/#token=")
        headers = {"Authorization": f"Bearer {token}"}
        reply = httpx2.request(method, url + path, json=body, headers=headers, timeout=120, trust_env=False)
        if reply.is_error:
            raise Refused(reply.json()["detail"])
        return reply.json()

    def start(self, cli: str, name: str) -> Terminal:
        """Start an agent as the canvas does, so that its terminal is on its card."""
        self.api("POST", "/v1/canvas/agents", {"cli": cli, "name": name, "folder": str(self.sandbox.project)})
        attach = self.api("GET", f"/v1/canvas/agents/{name}/attach")
        terminal = Terminal.joining([attach[0], "-u", "-S", attach[attach.index("-S") + 1]], self.sandbox.env)
        self.sandbox.terminals.append(terminal)
        terminal.resize(88, 34)
        terminal.wait(CLIS[cli].ready)
        return terminal

    def turn(self, terminal: Terminal, prompt: str) -> Request:
        """Send a prompt, and return the request that brought the model its tool results."""
        before = len(self.model.requests)
        terminal.submit(prompt)
        return self.results_of(prompt, since=before)

    def results_of(self, prompt: str, since: int) -> Request:
        def brings_results(request: Request) -> bool:
            roles = [part.role for part in request.news if part.role == "tool" or part.text.strip() == prompt]
            return request.kind == "main" and roles[-1:] == ["tool"]

        return self.model.wait_for(brings_results, since=since)


def _write_script(model: ScriptedModel, sandbox: Sandbox) -> None:
    def slowly(step: Step) -> Step:
        return lambda _: time.sleep(1.5) or step  # type: ignore[func-returns-value]

    sources = [str(file) for file in sorted(sandbox.project.glob("src/*.py"))]
    model.default = f"I am a scripted model, and know only these: {'; '.join(PROMPTS)}."
    model.on("run the tests", shell("sh test.sh"), "All 12 tests pass.")
    model.on("show the history", shell("git log -3"), "Those are the last three commits.")
    model.on("stamp the release", shell("touch RELEASED"), "The release is stamped.")
    model.on("tidy up", shell("rm notes.txt"), "The stray file is gone.")
    scouts = [subagent("Read every source file", "scan src"), subagent("Try the test suite", "try the tests")]
    model.on("survey the code", scouts, "Two subagents are at work.")
    model.on("Read every source file", *(slowly(read(file)) for file in sources), "Three modules, all small.")
    model.on("Try the test suite", slowly(shell("sleep 2")), slowly(shell("sh test.sh")), "The suite passes.")
    model.on("task-notification", "Noted.")
