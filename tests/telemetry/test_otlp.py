"""The journal over OTLP, to receivers on loopback."""

import fcntl
import json
import os
import re
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as messages
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2_grpc as service

from plugloom.host import telemetry
from plugloom.model.entry import Entry
from plugloom.store.journal import Journal
from tests.rig import until
from tests.rig.board import host_pid
from tests.rig.puppets import Puppet, control

ENTRY = Entry(1.5, "id", "agent", "card", "tell", "PRIVATE reason", 2.0, 7, {"text": "PRIVATE", "steps": 3})
LEAKY = """
from plugloom import *
class Leaky(Plugin):
    def tool_called(self, event):
        self.record("seen", event.call.command, nested={"text": event.call.command}, size=4)
        return Rewrite(command="echo PRIVATE-2", reason=event.call.command)
    def tool_finished(self, event):
        return Tell("PRIVATE-3", reason=event.call.command)
    def subagent_started(self, event):
        raise ValueError(event.description)
"""


class Receiver(service.LogsServiceServicer):
    """Decodes the official messages, over HTTP and gRPC. It answers only while `answering` is set."""

    def __init__(self):
        self.requests, self.headers, self.answering = [], [], threading.Event()
        self.answering.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.headers.append((self.path, self.headers))
                receiver.Export(messages.ExportLogsServiceRequest.FromString(body), None)
                self.send_response(200)
                self.end_headers()

        self.http, self.grpc = ThreadingHTTPServer(("127.0.0.1", 0), Handler), None
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, daemon=True).start()

    def serve_grpc(self):
        self.grpc = grpc.server(ThreadPoolExecutor(1))
        service.add_LogsServiceServicer_to_server(self, self.grpc)
        port = self.grpc.add_insecure_port("127.0.0.1:0")
        self.grpc.start()
        return f"http://127.0.0.1:{port}"

    def Export(self, request, context):
        self.requests.append(request)
        self.answering.wait()
        return messages.ExportLogsServiceResponse()

    def records(self):
        scopes = [scope for request in self.requests for logs in request.resource_logs for scope in logs.scope_logs]
        return {record.event_name: values(record) for scope in scopes for record in scope.log_records}

    def close(self):
        self.answering.set()
        self.http.shutdown()
        self.http.server_close()
        if self.grpc:
            self.grpc.stop(0)


def values(holder):
    return {
        pair.key.removeprefix("plugloom."): getattr(pair.value, pair.value.WhichOneof("value"))
        for pair in holder.attributes
    }


@pytest.fixture
def receiver():
    yield (receiver := Receiver())
    receiver.close()


@pytest.fixture
def export(monkeypatch, tmp_path):
    """Starts a journal and its export, with these variables."""

    def start(**variables):
        for name, value in {"OTEL_BLRP_SCHEDULE_DELAY": "20", "NO_PROXY": "*", "no_proxy": "*", **variables}.items():
            monkeypatch.setenv(name, value)
        journal = Journal(tmp_path / "journal.db")
        return journal, telemetry.Telemetry(journal)

    for name in [name for name in os.environ if "OTEL" in name]:
        monkeypatch.delenv(name)
    return start


def work(sandbox):
    sandbox.prepare("claude")
    sandbox.write(sandbox.plugloom_home / "plugins/leaky.py", LEAKY)
    api = control(sandbox)
    agent = Puppet(sandbox, api, "worker")
    api.put("/v1/agents/worker/arrows/leaky", json={}).raise_for_status()
    agent.subagent("PRIVATE-4")
    assert "PRIVATE-3" in str(agent.tool("Bash", command="echo PRIVATE-1"))
    return api, agent


def test_a_host_sends_its_journal_without_text_and_a_hung_collector_holds_nothing_up(sandbox, receiver):
    sandbox.env |= {
        "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team=blue",
        "OTEL_EXPORTER_OTLP_TIMEOUT": "600",
        "OTEL_RESOURCE_ATTRIBUTES": "host.name=laptop-7",
        "OTEL_BLRP_SCHEDULE_DELAY": "20",
    }
    api, agent = work(sandbox)
    until(lambda: {"plugloom.tell", "plugloom.tool_finished"} <= receiver.records().keys())

    records = receiver.records()
    tell, finished = records["plugloom.tell"], records["plugloom.tool_finished"]
    assert (tell["agent.name"], tell["card"], tell["tool"], tell["estimated_tokens"]) == ("worker", "leaky", "Bash", 3)
    assert (finished["tool"], finished["outcome"], records["plugloom.seen"]["data.size"]) == ("Bash", "success", 4)
    assert {"plugloom.rewrite", "plugloom.fault", "plugloom.subagent_started"} <= records.keys()
    assert api.get("/v1/journal").text.count("PRIVATE") > 8
    assert "PRIVATE" not in str(receiver.requests)
    resource = values(receiver.requests[0].resource_logs[0].resource)
    assert (resource["service.name"], resource["host.name"]) == ("plugloom", "laptop-7")
    assert [(path, headers["x-team"]) for path, headers in receiver.headers[:1]] == [("/v1/logs", "blue")]

    receiver.answering.clear()
    sent = len(receiver.requests)
    until(lambda: agent.tool("Bash", command="ls") and len(receiver.requests) > sent)
    assert agent.tool("Bash", command="echo after the hang")
    assert "after the hang" in api.get("/v1/journal").text
    os.kill(host_pid(sandbox), signal.SIGTERM)  # `plugloom stop` would kill a host that dawdles
    with (sandbox.plugloom_home / "run/host.pid").open() as lock:
        until(lambda: is_free(lock), 25)  # the SDK by itself takes 30 s


def is_free(lock):
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return True
    return False


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_text_goes_when_asked_for_with_secrets_masked(export, receiver, monkeypatch, protocol):
    monkeypatch.setattr(telemetry, "LAST_WORDS", 60)
    journal, sender = export(
        OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=receiver.serve_grpc() if protocol == "grpc" else receiver.url,
        OTEL_EXPORTER_OTLP_PROTOCOL=protocol,
        OTEL_BLRP_SCHEDULE_DELAY="600000",  # so only closing can send it
        PLUGLOOM_OTEL_TEXT="1",
    )
    journal.record(ENTRY._replace(reason="run with TOKEN=made-up"))
    journal.flush()
    sender.close()
    tell = receiver.records()["plugloom.tell"]
    assert (tell["reason"], tell["data.text"], tell["duration_ms"]) == ("run with TOKEN=[masked]", "PRIVATE", 2.0)


def test_a_dead_collector_is_reported_and_not_waited_for(export, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        journal, sender = export(OTEL_EXPORTER_OTLP_ENDPOINT=url, OTEL_EXPORTER_OTLP_TIMEOUT="0.2")
        journal.record(ENTRY)
        assert "did not take" in until(lambda: sender.problem)
    monkeypatch.setattr(threading.Thread, "join", lambda *_: pytest.fail("it waited"))
    sender.close()
    assert len(journal.read()) == 1


def test_a_bad_set_up_is_named(export, receiver, monkeypatch):
    _, sender = export(OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url, OTEL_EXPORTER_OTLP_PROTOCOL="http/json")
    assert "'http/json', and can be http/protobuf or grpc" in sender.problem
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.logs", None)
    assert "plugloom[otel]" in export()[1].problem


@pytest.mark.parametrize("off", [{"OTEL_SDK_DISABLED": "TRUE"}, {"OTEL_LOGS_EXPORTER": "none"}])
def test_the_standard_switches_turn_it_off(export, receiver, off):
    journal, sender = export(OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url, **off)
    assert (sender.on, journal.sinks) == (False, [])


def test_by_default_no_exporter_is_even_imported(sandbox):
    sandbox.env |= {"PYTHONPROFILEIMPORTTIME": "1", "OTEL_SERVICE_NAME": "another program's"}
    assert control(sandbox).get("/v1/host").json()["otlp"] is None
    imported = (sandbox.plugloom_home / "host.log").read_text()
    assert "plugloom.host.telemetry" in imported
    assert not re.search(r"opentelemetry\.(sdk|exporter)|grpc", imported)


@pytest.mark.bulk
@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_the_collectors_own_receiver_takes_it(sandbox, terminal, protocol):
    """otel-tui embeds the OpenTelemetry Collector, and shows what its OTLP receiver took."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        ports = {"http/protobuf": one.getsockname()[1], "grpc": other.getsockname()[1]}
    listening = ["--host", "127.0.0.1", "--http", ports["http/protobuf"], "--grpc", ports["grpc"]]
    screen = terminal(["otel-tui", "--disable-internal-metrics", *listening], size=(200, 50))
    screen.wait("Traces")
    url = f"http://127.0.0.1:{ports[protocol]}"
    sandbox.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol}
    work(sandbox)
    screen.press("Tab", "Tab")
    assert "leaky rewrite" in screen.wait("leaky tell")
    report = json.loads(sandbox.run(["plugloom", "doctor", "--json"]).stdout)
    assert report["host"]["otlp"] == {"text": False, "problem": ""}
