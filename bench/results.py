"""What the token saver takes off real results: `python -m bench.results FOLDER [tuning|all]`.

The folder holds conversations that `plugloom replay` can read. They are halved by a checksum of their names. Filters
are made on the tuning half, and the figures that count are from the other.
"""

import asyncio
import re
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from plugloom import Prompted, ToolFinished, find_secrets
from plugloom.adapters.common.history import Reading
from plugloom.plugins.tokensaver.rtk import Rtk
from plugloom.plugins.tokensaver.shorten import NOTE, SHORTEST, LeftAlone, shorten
from plugloom.replay import finding, runner
from tests.rig import TOOLS

FILE = "x" * 130  # as long as a path among Claude Code's conversations
# These owe nothing to the filters.
COLOR = re.compile(r"\x1b\[[0-9;]*m")
TEST_RUN = re.compile(r"\b(?:go|bun|cargo|npm|pnpm|yarn|make|run) test\b|\b(?:pytest|vitest|jest)\b")
FAILURE = re.compile(
    r"FAIL|\(fail\)|^ *[✗✕×] |^panic:|DATA RACE|Unhandled error|^[ =]*[1-9]\d* (?:fail|error)|^Exit code"
    r"|\.go:\d+:\d+: |error TS\d|^error: expect|^(?:Expected|Received):"
)
VERDICT = re.compile(r"^(?:PASS|ok|FAIL)$|^ *\d+ (?:pass|fail|skip)\b|^Ran \d+ tests|^ *Tests:? |coverage: ")


def conversations(folder, half):
    """Each as its prompts and results. A resumed conversation repeats earlier calls, which count once."""
    seen = set()
    for found in sorted(finding.find([folder])[0], key=lambda found: found.conversation.path):
        is_for_tuning = zlib.crc32(found.conversation.path.stem.encode()) % 2 == 0
        if half != "all" and is_for_tuning != (half == "tuning"):
            continue
        events = []
        for _, event in runner._events(found, Reading()):
            if isinstance(event, Prompted) or (isinstance(event, ToolFinished) and event.call.id not in seen):
                events.append(event)
        seen.update(event.call.id for event in events if isinstance(event, ToolFinished))
        yield events


def lost(pattern, text, shorter):
    before, after = (COLOR.sub("", one).split("\n") for one in (text, shorter))
    return Counter(filter(pattern.search, before)) - Counter(after)


def sort_of(event, reason):
    """Why a result is as long as it is."""
    if len(event.text) < SHORTEST:
        return "short results"
    if "to the letter" in reason or "picked" in reason:
        return "files, diffs and lines that the command picked"
    if event.status == "error" or lost(FAILURE, event.text, ""):
        return "runs that failed"
    return "other results"


async def measure(events, rtk, sums):
    just_shortened = None
    for event in events:
        before, just_shortened = just_shortened, None
        if isinstance(event, Prompted):
            continue
        text, command = event.text, event.call.command
        kinds = ["all tool output"]
        if command:
            kinds.append("shell output")
        if command and TEST_RUN.search(command):
            kinds.append("test output")
        if event.call.tool == "Read":
            sums["reads"] += 1
            sums["reads that mask would change"] += bool(find_secrets(text))
        saved, cost, reason = 0, 0, ""
        if command and command == before:
            cost = len(text)
        elif command:
            try:
                shorter = await shorten(command, text, rtk.pipe)
            except LeftAlone as error:
                reason = str(error)
                sums[f"left alone: {reason}"] += 1
            else:
                saved, just_shortened = len(text) - len(shorter) - len(NOTE.format(file=FILE)) - 1, command
                sums["results shortened"] += 1
                sums["failure lines in them"] += lost(FAILURE, text, "").total()
                for name, pattern in (("failure", FAILURE), ("verdict", VERDICT)):
                    sums[f"{name} lines lost"] += (lines := lost(pattern, text, shorter)).total()
                    for line in lines:
                        print(f"{name} lost: {line[:150]}")
        for kind in kinds:
            sums.update({(kind, "whole"): len(text), (kind, "saved"): saved, (kind, "cost"): cost})
            if kind != "all tool output":
                sums[kind, f"stays in {sort_of(event, reason)}"] += len(text) - saved


async def main(folder, half="held out"):
    sums = Counter()
    with tempfile.TemporaryDirectory() as home:
        rtk = Rtk(str(TOOLS / "bin/rtk"), {"HOME": home}, Path(home, "rtk.db"))
        await rtk.check()
        for events in conversations(Path(folder), half):
            sums["conversations"] += 1
            await measure(events, rtk, sums)
    for kind in ("test output", "shell output", "all tool output"):
        whole, saved, cost = (sums.pop((kind, part), 0) for part in ("whole", "saved", "cost"))
        off, net = saved / max(whole, 1), (saved - cost) / max(whole, 1)
        print(f"{kind:<16}{whole:>12,} characters  {off:6.1%} off, {net:6.1%} net")
        for key in sorted(key for key in sums if key[0] == kind):
            print(f"{sums.pop(key) / whole:22.1%} {key[1]}")
    for name, number in sorted(sums.items()):
        print(f"{number:>8,}  {name}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
