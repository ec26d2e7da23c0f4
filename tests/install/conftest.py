import shutil
import subprocess

import pytest

from plugloom.testing.model import ScriptedModel
from tests.install.ways import offline
from tests.rig import ROOT, pinned_sandbox


@pytest.fixture(scope="module")
def sources():
    """What an installer can be given, made from the checkout's files as they are now."""
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
        for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
            (box.project / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, box.project / name)
        box.run(["sh", "-c", "git add . && git commit -qm Release"], check=True)
        build = ["uv", "build", "--python", ROOT / ".venv/bin/python", "--out-dir", box.tmp]  # by way of the sdist
        box.run(build, env=offline(box), check=True)
        yield {"wheel": str(next(box.tmp.glob("*.whl"))), "git": f"git+{box.project.as_uri()}"}
