import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugloom.plugins.observer.asking.parsing import judge
from plugloom.plugins.observer.asking.prompts import EXAMPLES
from plugloom.plugins.observer.memory import Memory
from plugloom.plugins.observer.note import Note


def read(text):
    return judge(text, Memory({}))


@pytest.mark.parametrize(
    "text",
    [
        "learn: It costs.\ntag: Heads up\nexplain:\n**Title**\nWhy.",
        "```text\nlearn: It costs.\ntag: Heads up\nexplain:\n**Title**\nWhy.\n```",
        "**learn:** It costs.\n**tag:** Heads up\n**explain:**\n**Title**\nWhy.",
        "**Learn**: It costs\r\n**Tag**: heads-up\r\n**Explain**: **Title**\r\nWhy.",
        "LEARN：It costs.\nTAG：HEADS UP\nEXPLAIN：\n## Title\nWhy.",
        'Here is my answer:\n\n- learn: "It costs."\n- tag: `Heads up`\n- explain: **Title** Why.',
        "<think>learn: none</think>\nlearn:\nIt\ncosts.\n\ntag: <Heads up>\nexplain:\n\n**Title**\n\nWhy.\nrepeats: No",
        "**learn: It costs.** tag: Heads up\nexplanation:\n**Title**\nWhy.",
        '```json\n{"learn":"It costs.","tag":"Heads up","repeats":false,"explain":"**Title**\\nWhy."}\n```',
    ],
)
def test_what_models_really_write(text):
    verdict = read(text)
    note = verdict.note
    assert (verdict.outcome, note.text, note.tag, note.title, note.detail) == (
        "shown",
        "It costs.",
        "Heads up",
        "Title",
        "Why.",
    )


@pytest.mark.parametrize(
    "text",
    [
        *("learn: none", "Learn: None.", "**learn: none**", "`learn: none`", "learn：none", "none", "learn: 无"),
        *("learn: none\nAll is routine.", "learn: none (routine work)", "learn: None - all is well", "learn: N/A"),
        *("```\nlearn: none\n```", "learn: nothing to report", "learn: none\ntag: Heads up", "\ufefflearn: none"),
    ],
)
def test_none(text):
    assert read(text).outcome == "none"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I will now edit the file.",
        "learn:\ntag: Heads up",
        "learn: <about 20 words.>",
        f"learn: {EXAMPLES[0]}",
        "learn: " + "long " * 200,
        "<think>learn: Cut off",
    ],
)
def test_parse_failed(text):
    assert read(text).outcome == "parse_failed"


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("None of the tests ran.", "None of the tests ran."),
        ("No, the backup never ran.", "No, the backup never ran."),
        ("缓存的成本可能高于节省", "缓存的成本可能高于节省。"),
        ("The key sk-abcdefghij0123456789 of a.b@example.com\x1b[2J leaked.", "The key [masked] of [masked] leaked."),
        ("__init__.py pins react@18.2.0 from git@example.com.", "__init__.py pins react@18.2.0 from git@example.com."),
    ],
)
def test_a_bare_note_gets_the_default_tag(said, shown):
    note = read(f"learn: {said}").note
    assert (note.text, note.tag) == (shown, "You should know")


@pytest.mark.parametrize(
    ("repeats", "outcome"),
    [("yes", "deduped"), ("Note 2", "deduped"), ("是", "deduped"), ("No.", "shown"), ("none", "shown"), ("", "shown")],
)
def test_the_models_word_on_repeats(repeats, outcome):
    assert read(f"learn: It costs.\nrepeats: {repeats}\nexplain: Why.").outcome == outcome


@given(
    st.lists(
        st.sampled_from(["learn:", "tag:", "explain:", "topic：", "**", "\n", "```", '"', " "]) | st.text(max_size=4)
    )
)
def test_no_answer_breaks_it(pieces):
    verdict = read("".join(pieces))
    assert verdict.outcome != "shown" or (verdict.note.text and "\n" not in verdict.note.text)


def test_a_note_of_one_project_is_not_sent_to_the_model_of_another():
    shared = {}
    for project in ("/shop", "/blog"):
        Memory(shared, project).remember(Note(f"about {project}"), "agent", 50)
    assert [note["text"] for note in Memory(shared, "/blog").shown_here] == ["about /blog"]
