import json

from plugloom.plugins.reminders import files
from plugloom.plugins.reminders.memory import History
from plugloom.plugins.reminders.samples import Sample


def rule(tool="*", content="say", target="system", cooldown=0, **keys):
    return {"tool": tool, "message": {"target": target, "content": content, "cooldown_turns": cooldown}, **keys}


def text_of(*rules):
    return json.dumps({"rules": rules})


def load(*rules):
    return files.parse(text_of(*rules), "rules.json", run_examples=True)


def names(loaded, history=None, **sample):
    assert not loaded.errors, loaded.errors
    return Sample(**sample).matching(loaded, history or History())


def bash(command, **more):
    return {"tool": "Bash", "args": {"command": command}, **more}


def edit(path, new="", **more):
    return {"tool": "Edit", "args": {"file_path": path, "old_string": "old", "new_string": new}, **more}


def hookify(front, body="Careful."):
    return f"---\nname: guard\nenabled: true\n{front}\n---\n\n{body}\n"
