"""Who holds a TCP connection."""

import os
import socket
import subprocess

import pytest

from plugloom.server import peers


@pytest.mark.parametrize("parent_is_inside", [False, True])
def test_a_child_that_has_inherited_a_connection_does_not_speak_for_it(parent_is_inside, monkeypatch):
    """Any child does for a moment as it starts, and one that has gone counts as inside."""
    monkeypatch.setattr(peers.callers, "inside_agent", lambda pid: parent_is_inside or pid != os.getpid())
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as caller:
        ports = (caller.getsockname()[1], server.getsockname()[1])
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[caller.fileno()]):
            assert peers._is_held_inside(ports) is parent_is_inside
    assert peers._is_held_inside(ports) is None
