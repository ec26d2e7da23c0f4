"""`plugloom uninstall`."""

import shlex
import shutil
import sys
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from plugloom import paths
from plugloom.host.callers import require_person
from plugloom.launch.client import host_pid, stop_host
from plugloom.model.errors import Refused

from .output import complain, say, styled

if TYPE_CHECKING:
    from .traces import Traces


def uninstall(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list it.")] = False,
    everything: Annotated[
        bool, typer.Option("--everything", help="Also remove the plugins, rules and policy that you wrote.")
    ] = False,
) -> None:
    """List what plugloom has stored, and remove it once you agree."""
    from . import traces

    if not dry_run:
        require_person("uninstall plugloom")
    found = traces.find(everything=everything)
    anything = _list(found)
    if running := _running():
        _section("These agents still run, and need their files:", running)
        say("Exit each first. `plugloom attach AGENT` reaches one from the canvas.")
    failures = []
    if dry_run:
        say("Nothing was removed.")
    elif running:
        raise Refused("Nothing was removed, as agents still run.")
    elif anything:
        if not (yes or sys.stdin.isatty()):
            raise Refused("Nothing was removed. There is no terminal to ask in, so give --yes.")
        if not (yes or typer.confirm("Remove it?")):
            raise Refused("Nothing was removed.")
        stop_host()
        failures = _remove(traces.find(everything=everything), traces.folders())  # a host changes files as it ends
        for failure in failures:
            complain(failure)
        say("The rest is removed." if failures else "It is removed.")
    say("\nDrop any alias such as claude='plugloom claude', and remove the package with")
    say("  ", styled(shlex.join(_removing_the_package()), "bold"))
    if failures:
        raise typer.Exit(1)


def _list(found: "Traces") -> bool:
    """False if there is nothing to remove."""
    going = [*map(_shown, found.files), *map(_shown, found.accounts)]
    going += [f"the line for completion in {_shown(file)}" for file in found.lines]
    if pid := host_pid():
        going.insert(0, f"the host, process {pid}")
    _section("To remove:", going)
    if not going:
        say("There is nothing of plugloom's to remove.")
    _section("To keep:", [f"{_shown(file)} ({reason})" for file, reason in found.kept.items()])
    if "yours" in found.kept.values():
        say("--everything removes yours too.")
    return bool(going)


def _running() -> list[str]:
    """From the launch folders, since asking the host would start one."""
    from plugloom.host.saved_launch import SavedLaunch

    return [
        f"{saved.launch.cli} in {_shown(saved.launch.cwd)}, process {alive[-1].pid}"
        for saved in map(SavedLaunch.load, sorted(paths.run_dir().glob("agents/*")))
        if saved and (alive := saved.live_processes())
    ]


def _remove(found: "Traces", folders: list[Path]) -> list[str]:
    """Returns a line on each thing that had to stay."""
    from plugloom.providers import keys

    failures = []
    for account in found.accounts:
        try:
            keys.forget(account)
        except Refused:
            failures.append(f"The keyring cannot be reached. Delete “{account}” of the service {keys.SERVICE} there.")
    for file in (*found.lines, *found.files):
        try:
            if file in found.lines:
                lines = file.read_bytes().splitlines(keepends=True)
                file.write_bytes(b"".join(line for line in lines if line.rstrip(b"\r\n") != found.lines[file]))
            elif file.is_dir() and not file.is_symlink():
                shutil.rmtree(file)
            else:
                file.unlink(missing_ok=True)
        except OSError as error:
            failures.append(f"{_shown(file)} stays: {error.strerror}.")
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
    return failures


def _removing_the_package() -> list[str]:
    environment = Path(sys.prefix)
    if (environment / "uv-receipt.toml").exists():
        return ["uv", "tool", "uninstall", environment.name]
    if (environment / "pipx_metadata.json").exists():
        return ["pipx", "uninstall", environment.name]
    if (distribution("plugloom").read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "uninstall", "--python", sys.executable, "plugloom"]
    return [sys.executable, "-m", "pip", "uninstall", "plugloom"]


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        say(styled(heading, "bold"), *(f"\n  {line}" for line in lines))


def _shown(trace: Path | str) -> str:
    if isinstance(trace, str):
        return f"the keyring entry “{trace}”"
    return f"~/{trace.relative_to(Path.home())}" if Path.home() in trace.parents else str(trace)
