import io
import json
import tracemalloc
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from plugloom import Stepped, TurnEnded
from plugloom.adapters.common.records import Reader, Said
from plugloom.adapters.common.transcript import WINDOW, Transcript
from plugloom.runtime.link import Message


class Notes(Reader):
    def read(self, record):
        yield Said(Message("user", record["text"]), key=record.get("key", ""))
        yield Stepped(model=record["text"][:20])


def line(text, **more):
    return json.dumps({"text": text, **more}, ensure_ascii=False).encode() + b"\n"


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def texts(transcript):
    return [message.text for message in transcript.messages(None, 1000)]


def test_reads_only_new_bytes_of_a_huge_file(tmp_path, monkeypatch):
    """field fault: resource-use"""
    path, reads = tmp_path / "huge.jsonl", []
    for _ in range(100):
        append(path, line("x" * 1000) * 1000)

    class Counted(io.FileIO):
        def read(self, size=-1):
            reads.append(len(content := super().read(size)))
            return content

    monkeypatch.setattr(Path, "open", lambda path, mode, **_: Counted(path, mode))
    transcript = Transcript(path, Notes())
    tracemalloc.start()
    transcript.advance()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    append(path, new := line("the last word"))
    for _ in range(20):
        transcript.advance()

    assert reads == [WINDOW, len(new)]
    assert peak < 8 * WINDOW
    assert texts(transcript)[-1] == "the last word"
    path.unlink()


@given(st.lists(st.text(min_size=1, max_size=20), max_size=8), st.integers(1, 40))
def test_a_line_may_arrive_in_any_pieces(tmp_path_factory, said, size):
    transcript = Transcript(tmp_path_factory.mktemp("pieces") / "log.jsonl", Notes())
    content, events = b"".join(map(line, said)), transcript.advance()
    for start in range(0, len(content), size):
        append(transcript.path, content[start : start + size])
        events += transcript.advance()
    assert [event.model for _, event in events] == texts(transcript) == said


def test_a_damaged_or_enormous_line_costs_only_itself(tmp_path):
    transcript = Transcript(tmp_path / "log.jsonl", Notes())
    for content in (line("one"), b"\xff\x00{\n[]\n7\n{}\n\n", line("x" * 2 * WINDOW), line("two")[:-1] + b"\r\n"):
        append(transcript.path, content)
        transcript.advance()
    assert texts(transcript) == ["one", "two"]


def test_a_message_that_is_written_again_keeps_its_place(tmp_path):
    transcript = Transcript(tmp_path / "log.jsonl", Notes())
    append(transcript.path, line("draft", key="a") + line("next") + line("final", key="a"))
    transcript.advance()
    assert texts(transcript) == ["final", "next"]


def test_a_rewind_is_an_interrupt_even_if_the_file_has_grown(tmp_path):
    transcript = Transcript(tmp_path / "log.jsonl", Notes())
    transcript.reader.rewinds = True
    transcript.path.write_bytes(line("kept") + line("taken back"))
    transcript.advance()
    transcript.path.write_bytes(line("kept") + line("something much longer than that"))
    assert [event for _, event in transcript.advance()] == [TurnEnded("interrupted")]
    assert texts(transcript) == ["kept", "something much longer than that"]
