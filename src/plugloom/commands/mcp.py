"""`plugloom mcp …`"""

import os
import select
import shutil
import sys
import threading
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from plugloom.launch import environment
from plugloom.launch.client import HostError, control
from plugloom.model.errors import Refused
from plugloom.model.text import one_line

from .advice import advising
from .desktop import browse
from .output import AsJson, Json, complain, print_json, print_table, say, styled

app = typer.Typer(help="MCP servers, as cards that an arrow can point at.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]
_ADVICE = {
    "change that one.": "--replace replaces it.",
    "${VARIABLE} in its place.": "In a shell, put that in single quotes.",
    "give its client ID.": "--client-id takes it.",
}


@app.command()
def add(
    name: Name,
    target: Annotated[list[str], typer.Argument(metavar="URL | -- COMMAND…", show_default=False)],
    header: Annotated[
        list[str] | None, typer.Option("--header", "-H", metavar="'NAME: VALUE'", help="For a URL.")
    ] = None,
    env: Annotated[list[str] | None, typer.Option("--env", "-e", metavar="NAME[=VALUE]", help="For a command.")] = None,
    shared: Annotated[bool, typer.Option("--shared", help="All agents use one process or session.")] = False,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="The silence that counts as a hang.")] = None,
    sse: Annotated[bool, typer.Option("--sse", help="The URL speaks the older SSE transport.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a server of that name.")] = False,
) -> None:
    """Make a card of a server. Values go to the keyring, or write '${VARIABLE}' to take one from the environment."""
    if any(":" not in given for given in header or ()):
        raise Refused("A header is written as 'Name: value'.")
    new = {
        **_url_or_command(target),
        "headers": {key.strip(): value.strip() for key, _, value in (given.partition(":") for given in header or ())},
        "env": dict(map(_variable, env or ())),
        "name": name,
        "shared": shared,
        "timeout": timeout,
        "sse": sse,
        "replace": replace,
    }
    with advising(_ADVICE):
        added = control("POST", "/v1/mcp", new, timeout=None)  # the keyring may ask the person
    kept = ", ".join(place.removeprefix("headers.").removeprefix("env.") for place in added["secrets"])
    say(f"Added {name}. In the keyring: {kept}." if kept else f"Added {name}.")
    say(f"Check it with `plugloom mcp test {name}`, and switch it on with `plugloom on {name}`.")


@app.command()
def ls(as_json: AsJson = False) -> None:
    """List the servers. Tools and tokens are as last seen, and tokens are an estimate."""
    servers = control("GET", "/v1/mcp")["servers"]
    if as_json:
        print_json(servers)
    elif servers:
        print_table(("NAME", "TOOLS", "~TOKENS", "CALLS", "ERRORS", "SERVER"), [_row(server) for server in servers])
    else:
        say("No MCP servers yet. Try `plugloom mcp import`, or `plugloom mcp add NAME URL`.")


@app.command()
def rm(name: Name) -> None:
    """Forget a server, with its arrows and its secrets."""
    if warning := control("DELETE", _path(name), timeout=None)["warning"]:
        complain(warning)
    say(f"Removed {name}.")


@app.command()
def test(name: Name, as_json: AsJson = False) -> None:
    """Start a server once in this folder, and list its tools."""
    has = control("POST", f"{_path(name)}/test", _caller(), timeout=None)
    if as_json:
        print_json(has)
        return
    counts = f"Tools: {len(has['tools'])}, about {has['tokens']:,} tokens. Prompts: {has['prompts']}."
    say(f"{name} works. {counts} Resources: {has['resources']}.")
    print_table(("", ""), [(one_line(tool["name"], 40), one_line(tool["description"], 100)) for tool in has["tools"]])
    for note in has["notes"]:
        complain(note)


@app.command("import")
def import_(
    what: Annotated[list[str] | None, typer.Argument(metavar="[NAME… | FILE | JSON | -]", show_default=False)] = None,
    every: Annotated[bool, typer.Option("--all", help="Add all that are found.")] = False,
    as_json: AsJson = False,
) -> None:
    """Offer the servers that your CLIs have, or add those of an `mcpServers` JSON. Their files are only read."""
    text = _pasted(what or [])
    asked = _caller() | {"text": text}
    seen = control("POST", "/v1/mcp/import", asked)
    names = what or []
    if text is not None or every:
        names = [one["name"] for one in seen["found"] if not (every and one["off"])]
    elif not names and not as_json:
        names = _choose(seen)
    if names:
        seen = control("POST", "/v1/mcp/import", asked | {"names": names}, timeout=None)
    chosen = [one for one in seen["found"] if one["name"] in names]
    if as_json:
        print_json(seen["found"])
    else:
        _report(seen, names, every)
    if chosen and not any(one["added"] for one in chosen):
        raise typer.Exit(1)


@app.command()
def login(
    name: Name,
    client_id: Annotated[str, typer.Option(metavar="ID", help="A client that you have registered yourself.")] = "",
) -> None:
    """Sign in to a remote server with OAuth."""
    path = f"{_path(name)}/login"
    with advising(_ADVICE):
        begun = control("POST", path, {"client_id": client_id}, timeout=None)
    say(f"Sign in at:\n\n{begun['url']}\n")
    threading.Thread(target=browse, args=(begun["url"],), daemon=True).start()
    say("If the browser ends on a page that does not load, as over SSH, paste its address here.")
    sys.stdout.flush()
    threading.Thread(target=_take_address, args=(path,), daemon=True).start()
    control("GET", path, timeout=None)
    say(f"Signed in to {name}.")
    if not begun["lasting"]:
        say("There is no keyring, so this lasts until the host stops.")


@app.command("opt-in")
def opt_in(off: Annotated[bool, typer.Option("--off", help="Opt out again.")] = False) -> None:
    """Start Codex and Qwen with the gateway's two tools even with no arrow, so that later arrows need no restart."""
    control("PUT", "/v1/mcp/opt-in", {"on": not off})
    when = "only with an arrow to a server or a skill" if off else "always"
    say(f"From their next start, Codex and Qwen get list_tools and call_tool {when}.")


def _url_or_command(target: list[str]) -> Json:
    first, *rest = target
    if not rest and "://" in first and " " not in first:
        return {"url": first}
    if "--" not in sys.argv and not shutil.which(first.partition(" ")[0]):
        raise Refused("A URL starts with http:// or https://, and a command goes after --.")
    if not rest and " " in first and not os.path.isfile(first):  # a whole command line
        return {"command": first}
    if "/" in first and os.path.isfile(first):  # it starts elsewhere
        return {"command": [os.path.abspath(first), *rest]}
    return {"command": target}


def _variable(given: str) -> tuple[str, str]:
    """A name alone takes its value from the agent's environment."""
    name, equals, value = given.partition("=")
    if equals:
        return name, value
    return name, f"${{{name}}}"


def _path(name: str) -> str:
    return f"/v1/mcp/{quote(name, safe='')}"


def _caller() -> Json:
    """A login reaches the host only if a server's entry names it."""
    from plugloom.adapters.common.gateway import LOGINS  # it brings the whole runtime, which `mcp ls` does without

    env, named = environment.original(), environment.for_host(environment.original())
    return {"cwd": os.getcwd(), "env": {name: named[name] if name in LOGINS else env[name] for name in named}}


def _row(server: Json) -> list[str]:
    figures = ["-", "-"]
    if server["tools"] is not None:
        figures = [str(len(server["tools"])), f"{server['tokens']:,}"]
    target = f"{server['target']} (shared)" if server["shared"] else server["target"]
    return [server["name"], *figures, str(server["calls"]), str(server["errors"]), target]


def _pasted(words: list[str]) -> str | None:
    if words == ["-"]:
        if sys.stdin.isatty():
            say("Paste the JSON, then press Ctrl-D on a new line.")
        return sys.stdin.read()
    if not words:
        if sys.stdin.isatty() or not select.select([0], [], [], 0.2)[0]:
            return None
        return sys.stdin.read() or None
    if words[0].lstrip()[:1] in ("{", '"', "["):
        return " ".join(words)
    if "." not in words[0] and "/" not in words[0]:  # a server's name
        return None
    try:
        return Path(words[0]).read_text("utf-8-sig")
    except OSError as error:
        raise Refused(f"{words[0]} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refused(f"{words[0]} is not UTF-8 text.") from None


def _report(seen: Json, names: list[str], every: bool) -> None:
    for one in seen["found"]:
        name = one["name"]
        if one["added"]:
            say(f"Added {name}: {one['target']}")
            _remark_on(one)
        elif name in names:
            say(f"Left out {name}. {one['problem']}")
        elif every:
            say(f"Left out {name}, which is switched off in {one['source']}. `plugloom mcp import {name}` adds it.")
    for note in seen["notes"]:
        complain(note)


def _remark_on(found: Json) -> None:
    if found["off"]:
        say(styled("  It is switched off where it comes from.", "yellow"))
    if found["dropped"]:
        say(styled(f"  These settings do not carry over: {', '.join(found['dropped'])}.", "yellow"))


def _choose(seen: Json) -> list[str]:
    names, asking = [], sys.stdin.isatty() and sys.stdout.isatty()
    for one in seen["found"]:
        source = one["source"].replace(f"{Path.home()}/", "~/")
        say(styled(one["name"], "bold"), styled(f"  from {source}", "dim"), f"\n  {one['target']}")
        _remark_on(one)
        if one["problem"]:
            say(styled(f"  {one['problem']}", "yellow"))
        elif asking and typer.confirm("  Add it?"):
            names.append(one["name"])
    if not seen["found"]:
        say("Your CLIs have no MCP servers. To paste some: `plugloom mcp import -`.")
    elif not asking:
        say("\nAdd some with `plugloom mcp import NAME…`, or all with --all.")
    return names


def _take_address(path: str) -> None:
    with open(0, "rb", buffering=0, closefd=False) as typed:  # a thread inside sys.stdin would block the exit
        for line in filter(bytes.strip, typed):
            try:
                control("PUT", path, {"url": line.decode(errors="replace").strip()})
            except HostError as error:
                complain(str(error))
