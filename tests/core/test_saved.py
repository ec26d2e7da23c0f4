import pytest

from plugloom.gateway.skills.registry import SavedSkills
from plugloom.model.errors import Refused
from plugloom.model.saved import read_saved


def test_a_version_is_compared_by_its_value(tmp_path):
    file = tmp_path / "skills.json"
    for version in ("1", "1.0", '"1"'):
        file.write_text(f'{{"version": {version}}}')
        assert read_saved(file, SavedSkills).version == 1
    file.write_text('{"version": 2}')
    with pytest.raises(Refused, match="another version"):
        read_saved(file, SavedSkills)
