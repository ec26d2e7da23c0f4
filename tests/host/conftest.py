import textwrap

import pytest

from tests.rig.puppets import Puppet, control


@pytest.fixture
def api(sandbox):
    with control(sandbox) as api:
        yield api


@pytest.fixture
def puppet(sandbox, api):
    return lambda name="one", **more: Puppet(sandbox, api, name, **more)


@pytest.fixture
def drop_in(sandbox):
    """Save a plugin file, given the body of its class."""

    def drop_in(name, body):
        head = "import asyncio, os, time\nfrom plugloom import *\nclass Mine(Plugin):\n"
        sandbox.write(
            sandbox.plugloom_home / f"plugins/{name}.py", head + textwrap.indent(textwrap.dedent(body), "    ")
        )

    return drop_in
