import re
from importlib.resources import files

import pytest

from plugloom import Refused, api
from plugloom.testing import Harness, load
from tests.authoring import reference
from tests.rig import ROOT


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run script/reference"


def test_every_public_name_member_and_option_has_a_doc():
    items = [item for _, _, item in reference.public()]
    assert {item.name for item in items} >= set(api.__all__)
    bare = [item.name for item in items if not item.doc]
    bare += [f"{item.name}.{member.name}" for item in items for member in item.members if not member.doc]
    bare += [f"{card}: {name}" for card, name, option in reference.options() if not option.get("description")]
    assert bare == []


def test_the_guides_plugins_load_and_its_tests_pass(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    tests = [test for name, test in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()


def test_the_package_is_marked_as_typed():
    assert files("plugloom").joinpath("py.typed").is_file()


def test_a_plugin_for_a_newer_api_is_refused_in_plain_words(tmp_path):
    file = tmp_path / "future.py"
    file.write_text("from plugloom import Plugin\nclass Future(Plugin):\n    api = 99\n")
    with pytest.raises(Refused, match=r"future\.py: Future needs plugin API 99, and this is 1\. Upgrade plugloom"):
        load(file)


def test_so_is_one_that_imports_a_name_which_this_release_lacks(tmp_path):
    file = tmp_path / "future.py"
    file.write_text("from plugloom import Plugin, Hologram\nclass Future(Plugin):\n    api = 99\n")
    with pytest.raises(Refused, match=r"(?s)Hologram.*newer.*[Uu]pgrade plugloom"):
        load(file)

    file.write_text("from plugloom import Plugin, Tel\n")
    with pytest.raises(Refused, match="Did you mean Tell"):
        Harness(load(file))
