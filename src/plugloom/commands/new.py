"""`plugloom new`."""

import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Annotated

import typer

import plugloom
from plugloom import paths
from plugloom.host.callers import require_person
from plugloom.launch.client import control
from plugloom.launch.names import cli_names
from plugloom.model.errors import Refused
from plugloom.runtime.plugin import API_VERSION

from .app import COMMANDS
from .output import say, styled

_NAME = re.compile(r"(?!test_|conftest)[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_TEMPLATES = Path(__file__).with_name("templates")


def new(
    name: Annotated[str, typer.Argument(help="The card's name, such as step-back.")],
    package: Annotated[bool, typer.Option("--package", help="Make a package to share, in ./plugloom-NAME.")] = False,
) -> None:
    """Make a working plugin and its test. One file goes into your plugins folder, and is a card at once."""
    if not package:
        require_person("add a plugin")
    if not _NAME.fullmatch(name) or len(name) > 40:
        raise Refused(
            f"{name!r} cannot name a card. Use up to 40 lower-case letters and digits, with - or _ between words. "
            "Start with a letter, and not as a test file does."
        )
    commands = [command for group in COMMANDS.values() for command in group]
    if name in (*commands, *cli_names(), *(card["name"] for card in control("GET", "/v1/cards"))):
        raise Refused(f"There is a card or a command named {name} already. Choose another name.")
    kind = "".join(word.capitalize() for word in re.split("[-_]", name)) + "Plugin"
    values = {"name": name, "Class": kind, "module": f"plugloom_{name.replace('-', '_')}"}
    steps = _package(name, values) if package else _file(name, values)
    for label, step in steps.items():
        say(styled(f"  {label:<8}", "dim"), step)


def _file(name: str, values: dict[str, str]) -> dict[str, str]:
    file = paths.plugins_dir() / f"{name}.py"
    test = file.parent / "tests" / f"test_{name.replace('-', '_')}.py"
    imports = (
        "from pathlib import Path\n\nfrom plugloom.testing import Harness, load\n\n"
        f'{values["Class"]} = load(Path(__file__).parents[1] / "{file.name}")'
    )
    _write({file: "plugin.py", test: "test.py"}, values | {"imports": imports})
    card = next((card for card in control("GET", "/v1/cards") if card["name"] == name), None)
    if card is None or card["error"]:
        raise Refused(f"{file} was made, but the host did not load it. {card['error'] if card else ''}")
    say(styled(name, "bold"), " is a card now. Each save reloads it.")
    return {"edit": shlex.quote(str(file)), "use": f"plugloom on {name}", "test": _python(str(test))}


def _package(name: str, values: dict[str, str]) -> dict[str, str]:
    folder = Path(f"plugloom-{name}")
    code = folder / "src" / values["module"] / "__init__.py"
    test = folder / "tests" / f"test_{name.replace('-', '_')}.py"
    imports = f"from plugloom.testing import Harness\n\nfrom {values['module']} import {values['Class']}"
    files = {folder / "pyproject.toml": "pyproject.toml", code: "plugin.py", test: "test.py"}
    _write(files, values | {"imports": imports})
    pip = _python("-m", "pip", "install") if find_spec("pip") else f"uv pip install --python {_python()}"
    say(styled(name, "bold"), " becomes a card once it is installed beside plugloom. Each save then reloads it.")
    return {
        "install": f"{pip} -e ./{folder}",
        "edit": str(code),
        "use": f"plugloom on {name}",
        "test": _python(str(test)),
    }


def _write(templates: dict[Path, str], values: dict[str, str]) -> None:
    try:
        if taken := [file for file in templates if file.exists()]:
            raise Refused(f"{taken[0]} exists already. Nothing was written.")
        for file, template in templates.items():
            text = Template((_TEMPLATES / f"{template}.txt").read_text())
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text.substitute(values, api=API_VERSION, version=plugloom.__version__))
    except OSError as error:
        raise Refused(f"{error.filename} cannot be written: {error.strerror}.") from None


def _python(*args: str) -> str:
    return shlex.join([sys.executable, *args])
