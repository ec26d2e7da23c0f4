"""Install plugloom in a sandbox, as a person would."""

import os
import shutil
import sysconfig

import pytest

from tests.rig import ROOT, TOOLS

GIT_NEEDS = ("git", "basename", "sed", "uname")
PYTHONS = {
    "own": ROOT / ".venv/bin/python",
    "oldest": TOOLS / "python-oldest/bin/python",
    "newest": TOOLS / "python-newest/bin/python",
}


def offline(sandbox, installer="uv"):
    """An installer's environment: the wheels that script/setup fetched, and no Node.js or compiler on the PATH."""
    folder, wheels = sandbox.root / "installers", str(TOOLS / "wheels")
    folder.mkdir(exist_ok=True)
    for program in (*GIT_NEEDS, *[installer] * (installer != "pip")):
        found = shutil.which(program, path=os.pathsep.join([str(TOOLS / "bin"), *os.get_exec_path()]))
        assert found, f"{program} is missing: run script/setup --all"
        if not (folder / program).exists():
            (folder / program).symlink_to(found)
    settings = sandbox.write(sandbox.root / "uv.toml", f"no-index = true\nfind-links = [{wheels!r}]\n")
    pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    return {"PATH": str(folder), "UV_CONFIG_FILE": str(settings), **pip}


def install(sandbox, installer, source, python):
    """Afterwards the sandbox's `plugloom` is the installed one. Returns the environment that it was installed with."""
    scripts = sandbox.home / ".local/bin"
    env = offline(sandbox, installer)
    if installer == "uv":
        command = ["uv", "tool", "install", "--python", python]
    elif installer == "pipx":
        if os.stat("/").st_uid not in (0, os.getuid()):
            pytest.skip("pipx trusts no folder in a user namespace, where / is nobody's. Run this one as root.")
        command = ["pipx", "install", "--python", python]
    else:
        sandbox.run([python, "-m", "venv", sandbox.home / "venv"], env=env, check=True)
        scripts = sandbox.home / "venv/bin"
        command = [scripts / "pip", "install"]
    sandbox.run([*command, source], env=env, check=True, timeout=280)
    sandbox.env["PATH"] = sandbox.env["PATH"].replace(sysconfig.get_path("scripts"), str(scripts))
    assert shutil.which("plugloom", path=sandbox.env["PATH"]) == str(scripts / "plugloom")
    return env
