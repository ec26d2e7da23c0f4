"""Saved files are noticed with no event to prompt a look."""

import asyncio
import shutil

import pytest

from plugloom.host.watching import Watcher


@pytest.fixture
async def watcher():
    watcher = Watcher()
    running = asyncio.create_task(watcher.run())
    yield watcher
    running.cancel()
    await asyncio.wait([running])


async def test_a_file_is_followed_from_before_its_folder_exists(watcher, tmp_path):
    file, seen = tmp_path / "a/b/rules.json", asyncio.Queue()
    watcher.watch(file, lambda: seen.put_nowait(file.read_text() if file.exists() else None))

    async def noticed(text):
        async with asyncio.timeout(60):
            while await seen.get() != text:
                pass

    file.parent.mkdir(parents=True)
    file.write_text("made")
    await noticed("made")
    file.write_text("saved in place")
    await noticed("saved in place")
    (tmp_path / "draft").write_text("saved by a rename")
    (tmp_path / "draft").replace(file)
    await noticed("saved by a rename")
    shutil.rmtree(tmp_path / "a")
    await noticed(None)
    file.parent.mkdir(parents=True)
    file.write_text("back")
    await noticed("back")

    shutil.rmtree(file.parent)  # as when a branch is checked out
    file.parent.mkdir()
    file.write_text("in a new folder")
    await noticed("in a new folder")
    file.write_text("and saved there")
    await noticed("and saved there")
