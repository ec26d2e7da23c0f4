"""`plugloom doctor`."""

import os
import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typer

import plugloom
from plugloom import adapters, paths
from plugloom.adapters.common.base import Adapter
from plugloom.adapters.common.installed import Installed
from plugloom.launch.client import HostError, control
from plugloom.model.capabilities import Capability
from plugloom.providers import keys

from .output import AsJson, Json, print_json, say, styled

_LEVELS = {"live": "live", "partly": "partly", "launch": "at launch only", "no": "no"}


def doctor(as_json: AsJson = False) -> None:
    """Check the set-up: the host, the cards and arrows, and what works in each installed CLI."""
    with ThreadPoolExecutor() as pool:
        looking = pool.map(_cli, adapters.every())
        host, problems = _host()
        clis = list(looking)
    tools = {"tmux": shutil.which("tmux") is not None, "keyring": keys.available()}
    if as_json:
        print_json({"version": plugloom.__version__, "host": host, "clis": clis, "tools": tools, "problems": problems})
    else:
        _print(host, clis, tools, problems)
    if problems:
        raise typer.Exit(1)


def _host() -> tuple[Json | None, list[str]]:
    host, problems = _ask_host()
    damaged = [file for file in paths.state_dir().glob("*.damaged-*") if not file.name.endswith(("-wal", "-shm"))]
    notes = [f"A damaged database was set aside as {file}. Delete it once you no longer need it." for file in damaged]
    return host, problems + notes


def _ask_host() -> tuple[Json | None, list[str]]:
    try:
        host, cards, agents = (control("GET", f"/v1/{path}") for path in ("host", "cards", "agents"))
    except HostError as error:
        return None, [str(error)]
    problems = [f"{card['name']} did not load. {card['error']}" for card in cards if card["error"]]
    problems += [
        f"{agent['name']} → {arrow['card']} is {arrow['state']}. {arrow['reason']}"
        for agent in agents
        for arrow in agent["arrows"]
        if agent["status"] != "ended" and arrow["state"] in ("failing", "not connected")
    ]
    problems += host["policy_problems"]
    if Path(host["config"]).resolve() != paths.config_dir().resolve():
        problems.append(
            f"The host was started with another XDG_CONFIG_HOME, and reads {host['config']}. Of {paths.config_dir()} "
            "only the policy counts. If that is your config folder, run `plugloom stop`, and then any command."
        )
    if host["otlp"] and host["otlp"]["problem"]:
        problems.append(f"The journal is not going out over OTLP. {host['otlp']['problem']}")
    return {name: host[name] for name in ("pid", "url", "debug", "otlp")}, problems


def _cli(adapter: Adapter) -> Json:
    program = adapter.installed(os.environ)
    return {
        "name": adapter.name,
        "title": adapter.title,
        "path": program,
        "version": Installed(program, os.environ).version() if program else None,
        "tested": adapter.tested or None,
        "can": {capability.value: adapter.support(capability).level for capability in Capability},
        "apis": list(adapter.apis),
    }


def _print(host: Json | None, clis: list[Json], tools: dict[str, bool], problems: list[str]) -> None:
    say(
        styled(f"plugloom {plugloom.__version__}", "bold"),
        f" on Python {platform.python_version()}, {platform.system()}",
    )
    say("  host     ", f"running as process {host['pid']}" if host else "not running")
    say(f"  config   {paths.config_dir()}\n  state    {paths.state_dir()}\n  log      {paths.log_file()}")
    if host and host["otlp"]:
        say(f"  otlp     on, {'with' if host['otlp']['text'] else 'without'} text")
    say("  tmux     ", "found" if tools["tmux"] else "missing: the canvas cannot start agents")
    say("  keyring  ", "found" if tools["keyring"] else "none: name keys with --key-env")
    for cli in filter(lambda cli: cli["path"], clis):
        say("\n", styled(f"{cli['title']} {cli['version'] or '(version unknown)'}", "bold"), "  ", _against_tested(cli))
        for level, label in _LEVELS.items():
            names = [name for name, found in cli["can"].items() if found == level]
            if names:
                say(f"  {label}: ", "plugins" if len(names) == len(Capability) and level == "no" else ", ".join(names))
        say("  own model servers: ", ", ".join(cli["apis"]) or "no")
    say(styled(f"\nNot installed: {', '.join(cli['name'] for cli in clis if not cli['path']) or 'none'}", "dim"))
    for problem in problems:
        say(styled("\n✗ ", "red"), problem)
    if not problems:
        say(styled("\n✓ ", "green"), "No problems found.")


def _against_tested(cli: Json) -> str:
    if cli["tested"] is None:
        return "(untested: no test can run it)"
    return "(the tested version)" if cli["version"] == cli["tested"] else f"(the tests run {cli['tested']})"
