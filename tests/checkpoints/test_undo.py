"""What is kept of each agent's changes, and what undo does with it. The files and the commands are real."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plugloom import PermissionAsked, Plugin, Policy, Refused, ToolCall, ToolCalled, ToolFinished, TurnEnded
from plugloom.model.writing import writes_nothing
from plugloom.plugins.checkpoints import Checkpoints, files, history
from plugloom.worktrees import authors, disk, sources
from plugloom.worktrees.worktree import Worktree
from tests.checkpoints.checkout import Checkout

COMMIT = "git add -A; git commit -qm work"
START = f"git init -q -b main; seq 30 >a.txt; echo b >b.txt; echo .env >.gitignore; echo KEY >.env; {COMMIT}"


@pytest.fixture
def shop(tmp_path):
    return Checkout(tmp_path / "shop", START)


def names(reply):
    return {file.path: file.kind for file in reply.files}


def test_the_event_says_what_happened_and_who_did_it(shop):
    seen = []

    class Watching(Plugin):
        def files_changed(self, event) -> None:
            changes = [(one.path.name, one.kind, one.before(), one.after()) for one in event.changes]
            seen.append((event.by, event.author, [call.command for call in event.calls], changes))

        def turn_ended(self, event) -> None:
            seen.append("end")

    agent = shop.agent(Watching)
    shop.turn(agent)
    shop.run("echo mine >>b.txt")
    shop.turn(agent, line := "mv a.txt c.txt; rm b.txt; echo new >d.txt")
    numbers = shop.run("seq 30")
    assert seen == [
        "end",
        ("person", None, [], [("b.txt", "changed", "b\n", "b\nmine\n")]),
        (
            *("self", "agent-1", [line]),
            [
                ("b.txt", "deleted", "b\nmine\n", None),
                ("c.txt", "renamed", numbers, numbers),
                ("d.txt", "added", None, "new\n"),
            ],
        ),
        "end",
    ]


@pytest.mark.parametrize("name", [r"caf\xc3\xa9", r"caf\303\251", r"bad\xff", r"bell\a"])
def test_a_file_that_is_named_with_escapes_is_the_agents(shop, name):
    agent, before = shop.agent(), shop.files()
    shop.turn(agent, f"echo x >$'{name}'")
    assert shop.files() != before
    assert shop.undo(agent).done and shop.files() == before


def test_no_snapshot_is_taken_without_an_arrow_that_needs_one(shop):
    agent = shop.agent(type("Idle", (Plugin,), {"files_changed": lambda self, event: None, "follows_files": False}))
    shop.turn(agent, "touch x")
    assert not list(Path(agent.services.scratch.name).glob("snapshots/*"))
    shop.turn(agent.on(Checkpoints), "touch y")
    assert list(Path(agent.services.scratch.name).glob("snapshots/*"))
    agent.off()
    agent.until(lambda: not list(Path(agent.services.scratch.name).glob("snapshots/*")))


def test_undo_takes_back_one_agents_lines_and_leaves_the_others_in_the_same_file(shop):
    first, second = shop.agent(), shop.agent()
    shop.turn(first, "sed -i.bak 's/^2$/first/' a.txt; rm a.txt.bak", prompt="Edit the top.")
    shop.run("perl -pi -e 's/^15$/person/' a.txt")
    told = shop.turn(second, "echo second >>a.txt")
    assert "agent-1" in told[0] and second.toasts == ["agent-1 has uncommitted work in a.txt too."]
    assert [(turn.turn, turn.prompt) for turn in shop.diff(first).turns] == [(1, "Edit the top.")]
    assert "-2\n+first\n" in shop.diff(first).files[0].patch and "person" not in shop.diff(first).files[0].patch

    everything = shop.files()
    assert shop.undo(first).done
    assert shop.run("grep -v '^[0-9]' a.txt; sed -n 2p a.txt").split() == ["person", "second", "2"]
    assert shop.diff(first).files == []
    assert shop.redo(first).done and shop.files() == everything

    shop.run(COMMIT)
    assert shop.turn(first, "echo again >>a.txt") == []


@pytest.mark.parametrize(
    "command",
    ["git restore .; git clean -fdq", "git stash -uq; git stash drop -q", "rm -r a.txt notes", "git reset -q --hard"],
)
def test_it_brings_back_what_the_agent_destroyed(shop, command):
    agent = shop.agent()
    shop.turn(agent)
    shop.run("echo uncommitted >>a.txt; mkdir notes; echo untracked >notes/n.txt")
    before = shop.files()
    shop.turn(agent, command)
    shop.run("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert shop.files() != before and shop.undo(agent).done and shop.files() == before


ODD = r"""
printf 'a\r\nb\r\n' >crlf.txt; printf '\0\1\377' >binary; echo x >run.sh; chmod 755 run.sh; echo x >own; chmod 600 own
ln -s run.sh link; mkdir -p 'd ir/数据'; echo x >'d ir/数据/*[a].txt'; echo x >$'new\nline'
echo x >./-dash; echo x >':(top)'
echo lower >up.case; echo x >swap; printf 'no end' >open.txt
"""
HAVOC = r"""
echo more >>crlf.txt; echo more >>binary; chmod 644 run.sh; rm own; ln -sf own link; rm -r 'd ir' $'new\nline' ./-dash
rm ':(top)' swap; mkdir swap; echo x >swap/inner; echo more >>up.case; echo . >>open.txt; ln -s /etc 'd ir'
"""
FILTER = """
git config filter.up.clean 'touch ../ran; tr a-z A-Z'; git config filter.up.smudge 'touch ../ran; cat'
printf '* text=auto\n*.case filter=up\n' >.gitattributes
"""
SPIES = """
printf '#!/bin/sh\ntouch ../ran' >.git/spy; chmod +x .git/spy; git config core.fsmonitor .git/spy
mkdir -p .git/hooks; cp .git/spy .git/hooks/post-index-change; rm -f ../ran
"""
PLACES = {
    "converted": f"git init -q; {FILTER} {ODD} {COMMIT}; {SPIES}",
    "sha256": f"git init -q --object-format=sha256; {ODD} {COMMIT}",
    "no commit": f"git init -q; {ODD} git add crlf.txt",
    "no git": ODD,
    "linked": "git init -q ../main; git -C ../main commit -qm 1 --allow-empty; git -C ../main worktree add -q $PWD"
    + ODD
    + COMMIT,
    "sparse": f"git init -q; {ODD} mkdir far; touch far/x; {COMMIT}; git sparse-checkout set --sparse-index 'd ir'",
    "unwatched": f"git init -q; {ODD} {COMMIT}; git update-index --assume-unchanged crlf.txt binary",
}


@pytest.mark.parametrize("place", PLACES)
def test_bytes_modes_and_links_come_back_and_the_repository_is_not_touched(tmp_path, place):
    shop = Checkout(tmp_path / "shop", PLACES[place])

    def repository():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if ".git" in path.parts}

    before, untouched, agent = shop.files(), repository(), shop.agent()
    shop.turn(agent, HAVOC)
    after = shop.files()
    assert agent.health.state == "live"
    assert shop.undo(agent).obstacles == [] and shop.files() == before
    assert shop.redo(agent).obstacles == [] and shop.files() == after
    assert repository() == untouched and not (tmp_path / "ran").exists()


def test_a_conflict_writes_nothing_and_the_rest_can_be_undone(shop):
    agent = shop.agent()
    shop.turn(agent, "echo agent >>a.txt; echo agent >>b.txt")
    shop.run("perl -pi -e s/agent/person/ a.txt")
    before = shop.files()
    refused = shop.undo(agent)
    assert [(one.path, one.doubt) for one in refused.obstacles] == [("a.txt", False)]
    assert not refused.done and shop.files() == before
    assert names(shop.undo(agent, leave=["a.txt"])) == {"b.txt": "changed"} and shop.run("cat b.txt") == "b\n"


def test_leaving_all_of_a_turn_does_not_undo_the_turn_before(shop):
    agent = shop.agent()
    shop.turn(agent, "echo first >>b.txt")
    shop.turn(agent, "echo second >>a.txt")
    before = shop.files()
    with pytest.raises(Refused, match="nothing of turn 2"):
        shop.undo(agent, leave=["a.txt"])
    assert shop.files() == before
    (note,) = shop.undo(agent, leave=["a.text"]).notes
    assert "changed nothing in a.text" in note


def begin(agent, command, name="open"):
    agent.prompt()
    agent.send(ToolCalled(call := ToolCall("Bash", {"command": command}, name)))
    return call


def finish(agent, call):
    agent.send(ToolFinished(call))
    agent.send(TurnEnded())


def test_a_change_during_two_agents_calls_is_in_doubt_unless_one_names_the_file(shop):
    first, second = shop.agent(), shop.agent()
    calls = begin(first, "make"), begin(second, "black b.txt")
    with pytest.raises(Refused, match="middle of a turn"):
        shop.undo(first)
    shop.run("echo who >>a.txt; echo second >>b.txt")
    finish(first, calls[0])
    finish(second, calls[1])
    (obstacle,) = shop.undo(first).obstacles
    assert (obstacle.path, obstacle.reason) == ("a.txt", "may have been changed by agent-2 or you")
    assert names(shop.undo(second, leave=["a.txt"])) == {"b.txt": "changed"}
    assert names(shop.undo(first, also=["a.txt"])) == {"a.txt": "changed"}


def test_what_the_person_saves_during_a_call_is_not_taken_for_the_agents(shop, monkeypatch):
    agent = shop.agent()
    call = begin(agent, "sleep 60; echo agent >>a.txt")
    shop.run("echo person >>b.txt; echo agent >>a.txt")
    finish(agent, call)
    assert names(shop.diff(agent)) == {"a.txt": "changed"}

    monkeypatch.setattr(authors, "BRIEF", 0)
    call = begin(agent, "make test", "long")
    shop.run("echo person >>b.txt")
    finish(agent, call)
    assert [(one.path, one.doubt) for one in shop.undo(agent).obstacles] == [("b.txt", True)]


def test_an_edit_that_the_person_refused_and_made_by_hand_is_in_doubt(shop):
    agent = shop.agent()
    agent.prompt()
    agent.send(ToolCalled(call := ToolCall("Edit", {"file_path": "b.txt"}, "1"), "ask"))
    agent.send(PermissionAsked(call))
    shop.run("echo person >>b.txt")
    agent.send(TurnEnded("interrupted"))
    assert not shop.undo(agent).done and "person" in shop.run("cat b.txt")


def test_what_the_person_saves_while_a_dialog_waits_is_safe_from_the_call(shop):
    agent = shop.agent()
    call = begin(agent, "git restore .")
    agent.send(PermissionAsked(call, dialog="first"))
    shop.run("echo meanwhile >>a.txt")
    worktree = agent.board.files._followed[shop.root].worktree
    agent.until(lambda: "a.txt" in worktree.snapshot.known)
    shop.run("git restore .")
    finish(agent, call)
    assert shop.undo(agent).done and shop.run("tail -1 a.txt") == "meanwhile\n"


def test_so_is_it_in_a_cli_that_does_not_say_when_the_dialog_closes(shop):
    agent = shop.agent()
    call = begin(agent, "git restore a.txt")
    agent.send(PermissionAsked(call))
    shop.run("echo meanwhile >>a.txt")
    worktree = agent.board.files._followed[shop.root].worktree
    agent.until(lambda: worktree._glimpse)
    shop.run("git restore a.txt")
    finish(agent, call)
    assert [(one.path, one.doubt) for one in shop.undo(agent).obstacles] == [("a.txt", True)]
    assert shop.undo(agent, mine=["a.txt"]).done and shop.run("tail -1 a.txt") == "meanwhile\n"

    call = begin(agent, "echo agent >>b.txt; make test", "long")
    agent.send(PermissionAsked(call))
    shop.run("echo agent >>b.txt")
    agent.until(lambda: worktree._glimpse)
    finish(agent, call)
    assert shop.undo(agent).done and shop.run("cat b.txt") == "b\n"


@pytest.mark.parametrize(("command", "status"), [("make watch", "pending"), ("nohup make watch 2>&1 &", "success")])
def test_what_a_background_command_writes_is_in_doubt_until_the_turn_ends(shop, command, status):
    agent = shop.agent()
    agent.send(ToolFinished(begin(agent, command), status))
    agent.tool("Bash", command="echo agent >>a.txt", work=lambda: shop.run("echo agent >>a.txt"))
    shop.run("echo late >>b.txt")
    agent.send(TurnEnded())
    refused = shop.undo(agent)
    assert [(one.path, one.doubt) for one in refused.obstacles] == [("b.txt", True)]
    assert "background" in refused.notes[0]
    assert set(names(shop.undo(agent, also=["b.txt"]))) == {"a.txt", "b.txt"}

    shop.run("echo person >new.txt")
    shop.turn(agent, "true & wait", "cat > own <<E\nfn f(&self)\nE\necho 'a & b'")
    undone = shop.undo(agent)
    assert names(undone) == {"own": "deleted"} and not undone.notes


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("rm .env", ".env"),
        ("git clean -fdxq", ".env, .notes"),
        ("perl -e 'open F, q(>.env)'", ".env"),
        ("rm -r .notes", ".notes"),
        ("perl -e 'open F, q(>.coverage)'; rm -r __pycache__", ""),
    ],
)
def test_undo_names_the_ignored_files_that_it_cannot_bring_back(shop, command, named):
    shop.run(f"printf '.*\n__pycache__' >.gitignore; {COMMIT}; mkdir .notes __pycache__; touch .notes/n __pycache__/x")
    agent = shop.agent()
    shop.turn(agent, "touch .coverage" if not named else "true")
    shop.turn(agent, f"{command}; touch new")
    assert [note.rpartition(": ")[2] for note in shop.undo(agent).notes] == [f"{named}."] * bool(named)
    with history.opened(agent.services.data_dir("checkpoints")) as kept:
        assert not kept.has(shop.run("echo KEY | git hash-object --stdin").strip())


@pytest.mark.parametrize("move", ["git checkout -q other", "git merge -q other", "git reset -q --hard other"])
def test_an_agent_is_not_credited_with_what_git_brought(shop, move):
    shop.run(f"git checkout -qb other; for n in $(seq 150); do seq 99 >$n.c; done; echo o >>b.txt; {COMMIT}")
    shop.run("git checkout -q main")
    agent = shop.agent()
    shop.turn(agent, f"{move}; echo own >>b.txt; echo committed >>a.txt; git commit -qm own a.txt")
    assert [(file.path, file.added, file.removed) for file in shop.diff(agent).files] == [
        ("a.txt", 1, 0),
        ("b.txt", 1, 0),
    ]
    head = shop.run("git rev-parse HEAD")
    assert "commit" in shop.undo(agent).notes[0]
    assert shop.run("git rev-parse HEAD") == head and shop.run("cat b.txt; tail -1 a.txt") == "b\no\n30\n"


def test_what_is_not_kept_is_named_and_an_uncovered_file_is_not_deleted(shop, monkeypatch):
    for module in (disk, sources):
        monkeypatch.setattr(module, "MAX_FILE", 1000)
    shop.run("seq 1000 >large; echo cache >>.gitignore; touch cache; sleep 0.05")
    agent = shop.agent()
    shop.turn(agent, "echo NEW >.env; rm large; echo .env >.gitignore")
    undone = shop.undo(agent)
    assert names(undone) == {".gitignore": "changed"} and "large, .env" in undone.notes[0]
    assert (shop.root / "cache").exists()


def test_the_arrow_says_what_it_cannot_follow(shop, tmp_path, monkeypatch):
    shop.run(f"git init -q inner; git -C inner commit -qm 1 --allow-empty; {COMMIT}")
    shop.turn(agent := shop.agent())
    assert agent.health == ("partly", "Changes in the repositories inside this one are left out: inner.")

    monkeypatch.setattr(sources, "MAX_UNCOMMITTED", 5)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for folder, reason in [("home", "your home folder"), ("huge", "over 5 files")]:
        place = Checkout(tmp_path / folder, "touch $(seq 9)")
        place.turn(agent := place.agent(), "touch x")
        assert agent.health.state == "unsupported" and reason in agent.health.reason


def test_a_policy_of_zero_retention_rules_it_out(shop):
    agent = shop.agent(None)
    agent.board.policy = Policy(keeps_nothing="Zero retention.")
    with pytest.raises(Refused, match="Zero retention"):
        agent.on(Checkpoints)


def test_old_turns_go_by_age_and_by_size(shop):
    agent = shop.agent().on(Checkpoints, {"megabytes": 1})
    shop.turn(agent, "touch old")
    agent.advance(15 * 86400)
    for number in range(3):
        shop.turn(agent, f"head -c 400000 /dev/urandom >{number}")
        assert shop.diff(agent).turns[0].turn > 1
    assert [turn.turn for turn in shop.diff(agent).turns] == [3, 4]
    with history.opened(agent.services.data_dir("checkpoints")) as kept:
        assert kept._size() <= 1 << 20


@pytest.mark.parametrize("then", ["undo", "redo"])
def test_an_undo_that_is_cut_short_can_be_finished_or_taken_back(shop, monkeypatch, then):
    agent, before = shop.agent(), shop.files()
    shop.turn(agent, "echo x | tee -a a.txt b.txt")
    after, write = shop.files(), files._write
    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):
        killed.setattr(files, "_write", lambda *args: (write(*args), signal_death()))
        shop.undo(agent)
    assert shop.files() not in (before, after)
    assert getattr(shop, then)(agent).done and shop.files() == (before if then == "undo" else after)


def signal_death():
    raise KeyboardInterrupt


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(n, marks=pytest.mark.bulk) for n in range(3, 40))])
def test_undo_and_redo_never_lose_a_line_that_another_wrote(shop, seed):
    chance, agents = random.Random(seed), [shop.agent(), shop.agent()]
    shop.turn(agents[0])

    def lines(but=None):
        found = (line for _, text in shop.files().values() for line in text.decode().split())
        return {line for line in found if line.startswith("by-") and not line.startswith(f"by-{but}-")}

    def edit(author, number):
        path = shop.root / chance.choice(["a.txt", "a.txt", "b.txt", "new.txt"])
        text = path.read_text().splitlines() if path.exists() else []
        place = chance.randint(0, len(text))
        text[place : place + chance.randint(0, 2)] = [f"by-{author}-{number}"] * chance.randint(0, 1)
        path.unlink() if path.exists() and chance.random() < 0.05 else path.write_text("\n".join([*text, ""]))

    undone = 0
    for number in range(24):
        author = chance.randrange(3)
        if author == 2:
            edit(author, number)
            continue
        agent = agents[author]
        agent.prompt()
        agent.tool("Bash", command="./edit", work=lambda: edit(author, number))  # noqa: B023
        agent.send(TurnEnded())
        if (turns := [turn.turn for turn in shop.diff(agent).turns if not turn.undone]) and chance.random() < 0.5:
            others, before = lines(but=author), shop.files()
            reply = shop.undo(agent, chance.choice(turns))
            assert others <= lines() and (reply.done or shop.files() == before)
            undone += reply.done
            if reply.done and chance.random() < 0.5:
                assert shop.redo(agent).done and shop.files() == before
    assert undone


@pytest.mark.parametrize(
    ("command", "is_reading"),
    [
        ("git status --short && ls -la src | head -5", True),
        ("sed -n '1,200p' a.py; rg -n \"a b\" src 2>/dev/null", True),
        ("echo x > a", False),
        ("echo $(rm a)", False),
        ('echo "`rm a`"', False),
        ("ls\nrm a", False),
        ("ls & rm a", False),
        ("git diff --output=a", False),
        ("sed -n 1p -i a", False),
        ("cat a | tee b", False),
        ("lsof", False),
    ],
)
def test_which_commands_plainly_write_nothing(command, is_reading):
    assert writes_nothing(ToolCall("Bash", {"command": command})) == is_reading


def test_the_history_can_be_begun_by_many_agents_at_once(tmp_path):
    def open_it(folder, together):
        together.wait()
        with history.opened(folder):
            pass

    with ThreadPoolExecutor(6) as threads:
        for number in range(25):
            (folder := tmp_path / str(number)).mkdir()
            together = threading.Barrier(6)
            errors = [job.exception() for job in [threads.submit(open_it, folder, together) for _ in range(6)]]
            assert errors == [None] * 6


@pytest.mark.parametrize(("damaged", "changes"), [(False, ["new.txt"]), (True, [])])
def test_the_next_host_goes_on_from_the_last_snapshot_or_begins_again(tmp_path, damaged, changes):
    root, state = tmp_path / "project", tmp_path / "state"
    root.mkdir()
    first, second = (Worktree(root, state / "one", state) for _ in range(2))
    first.open()
    (root / "new.txt").write_text("made while no host ran")
    if damaged:
        for file in state.glob("one/handover.db*"):
            file.unlink()
            file.write_text("no database")

    second.open()
    assert [one.path for batch in second.look(()) for one in batch.differences] == changes
    first.remove()
    second.remove()
