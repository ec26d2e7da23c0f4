"""Send the journal out as OTLP log records, if the standard variables ask for it. Otherwise nothing is imported."""

import logging
import os
import socket
import threading
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import plugloom
from plugloom.model.entry import Entry
from plugloom.store.journal import Journal

TEXT_VARIABLE = "PLUGLOOM_OTEL_TEXT"
LAST_WORDS = 0.5
"""Seconds that a host which is ending gives a collector, unless it is known to be in trouble."""

_EXPORTERS = {"http/protobuf": "http", "grpc": "grpc"}
_OUTCOMES = ("started", "turn_ended", "subagent_ended")
"""Events whose reason is one word from a list of ours."""

_log = logging.getLogger("plugloom")


class Telemetry:
    def __init__(self, journal: Journal) -> None:
        self.on = _asked_for(os.environ)
        self.with_text = os.environ.get(TEXT_VARIABLE, "").lower() in ("1", "true")
        self.problem = ""
        """Why nothing is arriving."""
        self._provider: Any = None
        if not self.on:
            return
        try:
            self._start()
            journal.sinks.append(self._emit)
        except ImportError:
            self._trouble("It needs the `otel` extra: install plugloom[otel], then run `plugloom stop`.")
        except Exception as error:  # a bad variable must not keep the host from starting
            self._trouble(f"Check the OTEL_* variables: {error}")

    def close(self) -> None:
        if self._provider is not None and not self.problem:
            # On a thread, because the SDK would retry for half a minute.
            (last := threading.Thread(target=self._provider.shutdown, daemon=True)).start()
            last.join(LAST_WORDS)

    def _start(self) -> None:
        from opentelemetry.sdk.logs import LoggerProvider
        from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource

        protocol = _setting(os.environ, "PROTOCOL") or "http/protobuf"
        if protocol not in _EXPORTERS:
            raise ValueError(f"the protocol is {protocol!r}, and can be {' or '.join(_EXPORTERS)}.")
        logging.getLogger("opentelemetry").setLevel(logging.ERROR)  # it warns of every retry
        module = import_module(f"opentelemetry.exporter.otlp.proto.{_EXPORTERS[protocol]}.log_exporter")
        exporter = module.OTLPLogExporter()
        export = exporter.export

        def watched(batch: object) -> object:
            result = export(batch)
            self._trouble("" if result.name == "SUCCESS" else "The collector did not take the last batch.")
            return result

        exporter.export = watched
        ours = {"service.name": "plugloom", "service.version": plugloom.__version__, "host.name": socket.gethostname()}
        provider = LoggerProvider(Resource.create(ours).merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
        provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
        self._provider, self._logger = provider, provider.get_logger("plugloom")

    def _emit(self, batch: list[Entry]) -> None:
        """This only queues. The SDK sends from its own thread, and drops the oldest when its queue is full."""
        from opentelemetry.logs import SeverityNumber

        for entry in batch:
            severity = {"fault": SeverityNumber.ERROR, "warning": SeverityNumber.WARN}.get(
                entry.kind, SeverityNumber.INFO
            )
            self._logger.emit(
                timestamp=int(entry.time * 1e9),
                event_name=f"plugloom.{entry.kind}",
                severity_number=severity,
                severity_text=severity.name,
                body=f"{entry.card} {entry.kind}".strip(),
                attributes=attributes(entry, with_text=self.with_text),
            )

    def _trouble(self, problem: str) -> None:
        if problem != self.problem:
            _log.warning("OTLP export: %s", problem or "the collector is back.")
        self.problem = problem


def attributes(entry: Entry, *, with_text: bool) -> dict[str, Any]:
    """Without `with_text`, only names and numbers: any reason, and any text in the data, may quote the work."""
    data = entry.data or {}
    found = {"agent.id": entry.agent_id, "agent.name": entry.agent, "card": entry.card, "kind": entry.kind}
    facts: dict[str, Any] = found | {"duration_ms": entry.ms, "estimated_tokens": entry.tokens}
    match entry.card, entry.kind:
        case "", "tool_finished":
            facts["outcome"], _, call = entry.reason.partition(": ")
        case "", "permission_asked":
            call = entry.reason
        case "", kind if kind in _OUTCOMES:
            facts["outcome"], call = entry.reason, ""
        case _, "tell" | "rewrite" | "replace" | "block" | "dialog" | "approve" | "refused" if "call" in data:
            call = str(data.get("on", ""))
        case _:
            call = ""
    facts["tool"] = call.partition(" ")[0]
    facts |= {f"data.{name}": value for name, value in data.items() if with_text or isinstance(value, int | float)}
    facts["reason"] = entry.reason * with_text
    return {f"plugloom.{name}": value for name, value in facts.items() if value not in (None, "")}


def _asked_for(env: Mapping[str, str]) -> bool:
    if env.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return False
    if exporters := env.get("OTEL_LOGS_EXPORTER", "").strip():
        return "otlp" in (name.strip() for name in exporters.lower().split(","))
    return bool(_setting(env, "ENDPOINT"))


def _setting(env: Mapping[str, str], name: str) -> str:
    return (env.get(f"OTEL_EXPORTER_OTLP_LOGS_{name}") or env.get(f"OTEL_EXPORTER_OTLP_{name}", "")).strip()
