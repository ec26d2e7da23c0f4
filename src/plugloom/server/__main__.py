"""Become the host, unless there is one. The first process exits once a host listens, and the second is that host."""

import fcntl
import gc
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import IO

from plugloom import paths
from plugloom.launch import mark


def main() -> int:
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # a launcher starts us with its signals blocked
    mark.take_off()
    if not sys.argv[1:]:
        told, tell = os.pipe()
        os.set_inheritable(tell, True)
        again = [sys.executable, *sys.orig_argv[1:], str(tell)]
        os.posix_spawn(sys.executable, again, os.environ)  # not a bare fork, after which macOS's Keychain is unsafe
        os.close(tell)
        return 0 if os.read(told, 1) else 1
    os.set_inheritable(tell := int(sys.argv[1]), False)

    def ready() -> None:
        with open(tell, "wb", buffering=0) as pipe, suppress(BrokenPipeError):  # our starter may have given up
            pipe.write(b"!")

    with (paths.private(paths.run_dir()) / "host.pid").open("a") as lock:
        if not _take(lock):
            ready()
            return 0
        gc.set_threshold(20_000, 20, 50)  # imports stay, and what an event makes is freed by its reference count
        from .serving import serve  # only now: a host that is not needed leaves at once

        return serve(ready)


def _take(lock: IO[str]) -> bool:
    """Wait until the lock is ours, or until the host that has it listens."""
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(paths.socket_file())) == 0:
                    return False
            time.sleep(0.02)
        else:
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            return True


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # without waiting for threads that a plugin has left running
