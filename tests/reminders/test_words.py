"""The words by which a CLI knows that no rule can match a call that only reads."""

import pytest

from tests.reminders.helpers import load, rule


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ([rule("Bash(deploy-prod *)")], {"deploy"}),
        ([rule(r"Bash(command =~ 'migrate\s+--(up|down)|rollbacks?')")], {"migrate", "rollback"}),
        ([rule("Read(file_path ~ '*.{lock,sum}')")], {"Read"}),
        ([rule("Bash", runs=["git push", "gh pr create"])], {"git", "gh"}),
        ([rule("Bash", output={"status": "error"})], {"Bash"}),
        ([rule("Bash(git *)", output={"content": "*CONFLICT*"})], {"CONFLICT"}),
        ([rule(output={"content": "*timed out*"}), rule("Grep|Glob")], {"timed", "Grep", "Glob"}),
        ([rule("Edit|Write"), rule("Read", when="before_tool")], set()),
        ([rule("Grep"), rule(output={"content": "!*fine*"})], None),
        ([rule(output={"content": {"regex": "failed|"}})], None),
        ([rule(output={"content": "*失败*"})], None),
    ],
)
def test_each_rule_gives_its_most_telling_words(rules, words):
    loaded = load(*rules)
    assert (loaded.errors, loaded.words) == ([], words)
