"""A report for the people who make plugloom. It holds versions, and no path, name, prompt or setting."""

import os
import platform
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Literal
from urllib.parse import urlsplit

import plugloom
from plugloom import adapters, paths
from plugloom.adapters.common.installed import Installed
from plugloom.model.errors import Refused

Kind = Literal["idea", "problem"]

_QUESTIONS: dict[Kind, tuple[str, ...]] = {
    "idea": ("What would you like to do?", "How do you do it now?"),
    "problem": ("What happened?", "What did you expect?", "How can it be seen again?"),
}


def draft(kind: Kind, clis: Collection[str], text: str = "") -> str:
    """The report, as Markdown, with the versions of the `clis` in use. Without a `text`, it has questions to answer."""
    answers = f"{text}\n\n" if text else "".join(f"## {question}\n\n\n" for question in _QUESTIONS[kind])
    system = f"macOS {platform.mac_ver()[0]}" if platform.system() == "Darwin" else _linux()
    own = [f"plugloom {plugloom.__version__}", f"Python {platform.python_version()}", f"{system}, {platform.machine()}"]
    return answers + "## Versions\n" + "".join(f"- {line}\n" for line in (*own, *_versions(clis)))


def tracker() -> str:
    """The address of the page that files a new issue. Empty if none is set."""
    try:
        return _checked((paths.config_dir() / "tracker").read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, Refused):
        return ""


def set_tracker(url: str) -> None:
    """An empty address unsets it."""
    file, url = paths.config_dir() / "tracker", _checked(url)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{url}\n", encoding="utf-8")
    except OSError as error:
        raise Refused(f"{file} cannot be written: {error.strerror}.") from None


def _checked(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        if not url or (parts.scheme in ("http", "https") and parts.hostname and url.isprintable() and " " not in url):
            return url
    except ValueError:
        pass
    raise Refused("A tracker is a web address, such as https://github.com/OWNER/REPO/issues/new.", field="url")


def _linux() -> str:
    """Not the kernel's release, which may name the company that built it."""
    try:
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        return platform.system()


def _versions(clis: Collection[str]) -> list[str]:
    """Only of the CLIs that plugloom knows: the name of any other program may be private."""
    used = [adapter for adapter in adapters.every() if adapter.name in clis]
    found = {adapter.title: path for adapter in used if (path := adapter.installed(os.environ))}
    with ThreadPoolExecutor(4) as pool:
        versions = pool.map(lambda path: Installed(path, os.environ).version(), found.values())
    return [f"{title} {version or '(version unknown)'}" for title, version in zip(found, versions, strict=True)]
