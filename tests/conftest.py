import signal

import pytest
from hypothesis import HealthCheck, settings

from plugloom.testing.model import ScriptedModel
from plugloom.testing.network import isolate
from tests.rig import pinned_sandbox

ISOLATED = isolate()  # at import, before pytest has threads or workers
pytest.register_assert_rewrite(*(f"tests.conformance.{name}" for name in ("claims", "conversation", "scenes")))
pytest.register_assert_rewrite("tests.inbox.scenes")

# Under `&` or nohup these are ignored, and every program that a test starts would inherit that.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

settings.register_profile(
    "quick", derandomize=True, max_examples=100, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked bulk")


def pytest_report_header():
    return "network: " + ("loopback only" if ISOLATED else "NOT isolated, as no namespace can be made here")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("bulk")])
        items[:] = [item for item in items if not item.get_closest_marker("bulk")]


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def sandbox(model):
    with pinned_sandbox(model) as sandbox:
        yield sandbox


@pytest.fixture
def terminal(sandbox):
    """Starts a program in a terminal: `terminal(argv, size=(80, 24))`."""
    return sandbox.terminal
