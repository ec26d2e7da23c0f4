"""Ask an installed CLI for its version, once for each install."""

import os
import re
import subprocess
import zlib
from collections.abc import Mapping
from contextlib import suppress

from plugloom import paths
from plugloom.adapters.common.base import Adapter


def installed_version(program: str, env: Mapping[str, str]) -> str:
    """Empty if it does not say. This blocks, so the host calls it in a thread."""
    try:
        real = os.path.realpath(program)
        found = os.stat(real)
        install = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}\n"
        cache = paths.state_dir() / "versions" / f"{zlib.crc32(os.fsencode(real)):x}"
        with suppress(OSError):
            if (known := cache.read_text()).startswith(install):
                return known.removeprefix(install)
        said = subprocess.run(
            [program, "--version"], env=env, capture_output=True, stdin=subprocess.DEVNULL, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    version = re.search(rb"\d+\.\d+(\.\d+)*", said.stdout + said.stderr)
    if version is None:
        return ""
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        cache.write_text(install + version[0].decode())
    return version[0].decode()


def upgrade_advice(adapter: Adapter, version: str, oldest: str) -> str | None:
    """What to tell the person if their CLI is older than the `oldest` that takes plugins."""
    if not is_older(version, oldest):
        return None
    return f"{adapter.title} {version} is too old for plugins. Upgrade it with `{adapter.install}`."


def is_older(version: str, than: str) -> bool:
    """False if the version is not known."""
    return bool(version) and [*map(int, version.split("."))] < [*map(int, than.split("."))]
