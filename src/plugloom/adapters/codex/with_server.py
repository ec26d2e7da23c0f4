"""Run as `with_server.py SOCKET SERVER_ARGS CODEX ARGS…`: start Codex's app-server, then become its terminal interface.

It runs in the launcher's place, so the server gets the person's environment and the provider's key.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

START_SECONDS = 30
_KEEPER = '("$@"; kill 0) & while kill -0 $PPID; do sleep 0.5; done; kill 0'
"""It ends the server once the terminal interface has gone, however it went."""


def main() -> None:
    socket, server_args, (codex, *args) = Path(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:]
    log = socket.with_suffix(".log")
    with log.open("w") as output:
        server = ["/bin/sh", "-c", _KEEPER, "sh", codex, "app-server", "--listen", f"unix://{socket}", *server_args]
        keeper = subprocess.Popen(
            server, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    ends = time.monotonic() + START_SECONDS
    while not socket.exists() and keeper.poll() is None and time.monotonic() < ends:
        time.sleep(0.02)
    if socket.exists():
        args = ["--remote", f"unix://{socket}", *args]
    else:
        print(f"plugloom: Codex's app-server did not start, so the inbox cannot answer. See {log}.", file=sys.stderr)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and Codex would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(codex, [codex, *args])


if __name__ == "__main__":
    main()
