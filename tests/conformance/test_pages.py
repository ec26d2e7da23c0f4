import yaml

from tests.rig import ROOT

from .driver import drivers
from .support_table import PAGE, page


def test_the_support_table_is_current():
    assert PAGE.read_text() == page(), "run script/support-table"


def test_each_cli_in_the_suite_has_a_page():
    assert [name for name in drivers() if not (ROOT / f"docs/clis/{name.replace('_', '-')}.md").exists()] == []


def test_the_scheduled_check_covers_each_cli():
    workflow = yaml.safe_load((ROOT / ".github/workflows/newest-clis.yml").read_text())
    checked = workflow["jobs"]["conformance"]["strategy"]["matrix"]["cli"]
    assert set(checked) == {driver.cli for driver in drivers().values()}
