""".plugloom/arrows.json and plugin files, as people save them."""

import pytest

from plugloom.host import trust
from plugloom.host.loading import Source
from plugloom.host.places import Place
from plugloom.model.errors import Refused

ARROWS = '{\n  "arrows": {\n    "caveman": {"level": "a // b, }"}\n  }\n}\n'
PLUGIN = 'from plugloom import Plugin\n\n\nclass Mine(Plugin):\n    """Café."""\n'


def arrows_in(folder, saved):
    (folder / ".plugloom").mkdir()
    (folder / trust.PROJECT_FILE).write_bytes(saved)
    return trust.read(Place(folder, folder, "")).arrows


@pytest.mark.parametrize(
    "saved",
    [
        f"// ours\n{ARROWS} /* the\nend */ # truly".encode(),
        f"```json\n{ARROWS}```".encode(),
        ARROWS.replace('"}', '",}, // terse').encode(),
        ARROWS.replace("\n  ", "\r\n\xa0").encode("utf-8-sig"),
    ],
)
def test_arrows_load(tmp_path, saved):
    assert arrows_in(tmp_path, saved) == {"caveman": {"level": "a // b, }"}}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b'/* one\ntwo */ {"arrows" {}}', "line 2 column 18"),
        ('{"arrows": {"é": {}}}'.encode("cp1252"), "not UTF-8"),
        (ARROWS.encode("utf-16"), "not UTF-8"),
        (b'{"caveman": {}}', "must look like"),
        (b" " * 70_000, "over 64 KB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_arrows_that_cannot_load_name_the_cause(tmp_path, saved, cause):
    with pytest.raises(Refused, match=cause):
        arrows_in(tmp_path, saved)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_plugin_loads_or_names_its_encoding(tmp_path, encoding):
    (file := tmp_path / "mine.py").write_bytes(PLUGIN.replace("\n", "\r\n").encode(encoding))
    card = Source("mine", "", file).load()
    assert card.summary == "Café." if encoding.startswith("utf-8") else "Save it as UTF-8" in card.error
