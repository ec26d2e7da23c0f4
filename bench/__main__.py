"""script/bench [NAME…]"""

import os
import platform
import sys
from importlib import import_module

from plugloom.testing.network import isolate

NAMES = ("claude", "other_clis", "host", "launch", "hook_client", "snapshots", "gateway", "canvas", "inbox")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from: {', '.join(NAMES)}.")
isolate()
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
for name in chosen:
    print(f"\n== {name}", flush=True)
    import_module(f"bench.{name}").main()
