"""Cut a process and its children off from every network but a loopback of their own."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
MARK = "PLUGLOOM_ISOLATED"


def isolate() -> bool:
    """Move into a new network namespace, and say whether that could be done. Call it before any thread starts."""
    if MARK in os.environ:
        return True
    if sys.platform != "linux" or not _works_in_a_child():
        return False
    _enter()
    os.environ[MARK] = "1"
    return True


def _works_in_a_child() -> bool:
    """Some systems grant the namespace and then refuse to bring its loopback up, and there is no way back."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            _enter()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


def _enter() -> None:
    uid, gid = os.geteuid(), os.getegid()
    unshare = ctypes.CDLL(None, use_errno=True).unshare
    if unshare(CLONE_NEWNET) != 0:
        if unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "cannot make a network namespace")
        # Stay the same user: some CLIs behave differently for root.
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
