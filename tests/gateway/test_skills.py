"""Reading, adding and loading skills."""

import json

import pytest

from plugloom.gateway.skills.skill import Skill
from plugloom.model.errors import Refused
from tests.gateway.lab import PNG
from tests.gateway.scenes import write_skill
from tests.rig import until


def skill_of(tmp_path, content):
    (folder := tmp_path / "folder-name").mkdir()
    (folder / "SKILL.md").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Skill.read(folder)


@pytest.mark.parametrize(
    ("front", "description"),
    [
        ("description: Use when: a PDF, or issue #12", "Use when: a PDF, or issue #12"),
        ('description: "Say \\"hi\\" \\u00e9" # a comment', 'Say "hi" é'),
        ("description: 'It''s here'", "It's here"),
        ("description: 'It's here'", "It's here"),
        ('description: "Quoted" at first only', '"Quoted" at first only'),
        ("description: >-\n  Folded\n\n  text: here\nlicense: MIT", "Folded text: here"),
        ("description: |\n\tTabbed", "Tabbed"),
        ("description:\n  On the\n  next lines", "On the next lines"),
        ("description: Runs on\nwithout an indent", "Runs on without an indent"),
        ('description: "Two\nlines: quoted"', "Two lines: quoted"),
        ("description: [Beta] *Bold* @claim", "[Beta] *Bold* @claim"),
        ("# note\nargument-hint: [a] [b]\nallowed-tools:\n- Bash(git:*)\nDescription:yes", "yes"),
        (
            "metadata:\n  name: inner\n  description: inner\ndescription: 处理 PDF\nwhen_to_use: Always",
            "处理 PDF Always",
        ),
    ],
)
def test_front_matter_as_people_write_it(tmp_path, front, description):
    skill = skill_of(tmp_path, f"---\nname: PDF Tools\n{front}\n---\nBody\n---\nMore\n")
    assert (skill.name, skill.description, skill.body) == ("PDF-Tools", description, "Body\n---\nMore")


def test_a_file_from_windows_with_no_name(tmp_path):
    skill = skill_of(tmp_path, "\r\n--- \r\n  description: Fine\r\n---".encode("utf-8-sig"))
    assert (skill.name, skill.description) == ("folder-name", "Fine")


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("", "line 1: there is no front matter"),
        ("\n# Title", "line 2: there is no front matter"),
        ("---\nname: a\ndescription: b\nBody", "line 1: .* never closed"),
        ("---\nname: a\n---", "line 1: there is no description"),
        ("---\nname: a\ndescription:\n---", "line 3: there is no description"),
        ('---\nname: a\ndescription: "open\n---', 'line 3: the " that opens `description` is never closed'),
        ("---\nname: [a\ndescription: b\n---", r"line 2: the \[ that opens `name`"),
        ("---\nname: a\njust words\ndescription: b\n---", "line 3: expected `key: value`"),
        ("---\nname: a\n  description: b\n---", "line 3: this key is indented"),
        (b"---\nname: a\ndescription: caf\xe9\n---", "line 3: this is not UTF-8"),
        ("---\ndescription: a\n---".encode("utf-16"), "line 1: this is not UTF-8"),
    ],
)
def test_a_broken_skill_names_the_line(tmp_path, content, error):
    with pytest.raises(Refused, match=rf"SKILL\.md, {error}"):
        skill_of(tmp_path, content)


def test_a_copy_follows_no_link_out(tmp_path):
    skill = skill_of(tmp_path, "---\ndescription: Has: a colon\nallowed-tools: Bash\n---\nBody")
    (tmp_path / "outside.md").write_text("---\ndescription: private\n---")
    (skill.folder / "inside.md").write_text("fine")
    for link, target in {"alias.md": "inside.md", "out.md": "../outside.md", "up": ".."}.items():
        (skill.folder / link).symlink_to(target)
    skill.copy_to(copy := tmp_path / "skills/copy", "copy", skill.body)
    assert {file.name: file.read_text() for file in copy.iterdir()} == {
        "SKILL.md": '---\nname: "copy"\ndescription: "Has: a colon"\n---\n\nBody\n',
        "inside.md": "fine",
        "alias.md": "fine",
    }
    assert skill.links_out() == ["out.md", "up"]


def test_a_skill_is_loaded_on_demand_from_its_own_folder_only(loom, launch):
    folder = write_skill(loom.box)
    secret = loom.box.write(folder.with_name("tea-private") / "diary.txt", "private")
    (folder / "link.txt").symlink_to(secret)
    (folder / "cup.png").write_bytes(PNG)
    loom("POST", "/skills", source=str(folder))
    agent, tool = launch(), "brewing__load_skill"

    assert agent.on("brewing")["state"] == "live"
    assert "how long to steep" in agent.tools()[tool]["description"] and "green" not in json.dumps(agent.tools())
    assert agent.text(tool).startswith("Steep green tea") and agent.text(tool).endswith("cup.png\nkinds/black.md")
    assert agent.text(tool, file="kinds/black.md") == "Black tea takes four minutes."
    assert agent.call(tool, file="cup.png")["content"][0]["type"] == "image"
    for way_out in ("../tea-private/diary.txt", str(secret), "link.txt", "kinds/../../tea-private/diary.txt"):
        assert agent.text(tool, file=way_out) == f"{way_out} is outside the skill's folder."
    assert all(agent.call(tool, file=odd)["isError"] for odd in ("kinds", "none.md", "a\0b", "x" * 5000))

    (folder / "SKILL.md").write_text("---\nname: brewing\ndescription: Coffee now\n---\nGrind it.")
    until(lambda: agent.text(tool).startswith("Grind it."))
    (folder / "SKILL.md").write_text("---\nname: brewing\nhalf saved\n---")
    assert "line 3" in agent.await_state("brewing", "partly")["reason"] and agent.text(tool).startswith("Grind it.")

    agent.off("brewing")
    assert agent.call(tool)["isError"] and agent.tools() == {}


def test_a_repository_of_skills(loom):
    box, repository = loom.box, loom.box.root / "shelf"
    for name, front in {"knots": "description: Tie them", "sails": "description: Trim them", "torn": "oops"}.items():
        box.write(repository / "skills" / name / "SKILL.md", f"---\n{front}\n---\n")
    elsewhere = box.write(box.root / "elsewhere/SKILL.md", "---\ndescription: Not in the repository\n---")
    (repository / "skills/peeking").mkdir()
    (repository / "skills/peeking/SKILL.md").symlink_to(elsewhere)
    (repository / "skills/linked").symlink_to(elsewhere.parent)
    box.run(["sh", "-c", "git init -q && git add . && git commit -qm Skills"], cwd=repository, check=True)

    added = box.run(["plugloom", "skills", "add", repository.as_uri()])
    assert "Added knots, sails." in added.stdout and "torn/SKILL.md, line 2" in added.stderr
    box.write(repository / "skills/knots/SKILL.md", "---\ndescription: Untie them\n---\n")
    box.run(["git", "commit", "-qam", "Update"], cwd=repository, check=True)
    loom("POST", "/skills", source=repository.as_uri())
    assert "Untie them" in box.plugloom("skills", "ls")
    with pytest.raises(RuntimeError, match="already the name of a skill"):
        loom("POST", "/skills", source=str(repository / "skills/knots"))
    with pytest.raises(RuntimeError, match="git cannot clone"):
        loom("POST", "/skills", source=(repository / "none").as_uri())

    assert loom("PUT", "/skills/sails", source=repository.as_uri())["added"] == ["sails"]
    box.run(["sh", "-c", "git rm -qr skills/sails && git commit -qm Drop"], cwd=repository, check=True)
    assert "Removed sails, which" in box.run(["plugloom", "skills", "add", repository.as_uri()]).stdout
    assert loom.card("sails") is None

    box.plugloom("skills", "rm", "knots")
    assert loom.card("knots") is None and list((box.plugloom_home / "skill-clones").iterdir()) == []
