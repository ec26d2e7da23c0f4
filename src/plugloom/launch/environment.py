"""The person's environment: as the CLI gets it, and as much of it as the host may see."""

import os
import sys

import plugloom.home as home

WITHHELD = "(withheld)"
_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH", "COOKIE", "HEADERS")
_HARMLESS_WORDS = ("AUTHOR_", "AUTHORITY", "AUTH_SOCK", "GIT_CONFIG_KEY", "ASKPASS", "KEYBOARD", "KEYMAP", "TOKENIZER")


def original() -> dict[str, str]:
    """Python sets LC_CTYPE for itself in the C locale, and the CLI must not inherit that."""
    env = dict(os.environ)
    if env.get("LC_CTYPE") not in ("C.UTF-8", "C.utf8", "UTF-8"):
        return env
    try:
        with open("/proc/self/environ", "rb") as file:
            before = [entry[9:] for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
    except OSError:  # the C locale also switches UTF-8 mode on, which is the only sign left, and from 3.15 none
        coerced = sys.flags.utf8_mode and "PYTHONUTF8" not in env and sys.version_info < (3, 15)
        before = [] if coerced else [os.fsencode(env["LC_CTYPE"])]
    del env["LC_CTYPE"]
    return env | {"LC_CTYPE": os.fsdecode(before[0])} if before else env


def for_host(env: dict[str, str]) -> dict[str, str]:
    """Without the values of keys and tokens, save those that the person has named for a provider or an MCP server."""
    named = ""
    for name in ("providers.json", "mcp.json"):
        try:
            with open(os.path.join(home.config_dir(), name), errors="replace") as file:
                named += file.read()
        except OSError:
            continue

    def secret(name: str) -> bool:
        return looks_secret(name) and f'"{name}"' not in named and f"{{{name}}}" not in named

    return {name: WITHHELD if value and secret(name) else value for name, value in env.items() if is_text(name + value)}


def looks_secret(name: str) -> bool:
    name = name.upper()
    for harmless in _HARMLESS_WORDS:
        name = name.replace(harmless, "")
    return any(word in name for word in _SECRET_WORDS)


def is_text(word: str) -> bool:
    """False for bytes that are no text in this locale. JSON cannot carry those."""
    return word.isascii() or not any("\ud800" <= character <= "\udfff" for character in word)
