"""Prometheus metrics, which name no speaker, and the log of decisions."""

import json
import logging
import os
import time

import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from speakerver.results import Verification
from speakerver.util import clock

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Names the folder in which several workers add up their counts."""

decision_log = logging.getLogger("speakerver.decisions")

_METHODS = ("GET", "POST", "PUT", "DELETE")


class Monitor:
    def __init__(self) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        self.requests = prometheus.Histogram(
            "speakerver_request_seconds", "Time to answer a request.", ["method", "route", "status"], registry=registry
        )
        self.streams = prometheus.Gauge(
            "speakerver_streams", "Open streams.", registry=registry, multiprocess_mode="livesum"
        )
        self._decisions = prometheus.Counter(
            "speakerver_decisions", "Decisions given out.", ["action", "decision", "code"], registry=registry
        )

    def decided(self, action: str, result: Verification) -> None:
        self._decisions.labels(action, result.decision, result.code).inc()
        fields = {name: getattr(result, name) for name in ("speaker", "decision", "score", "threshold")}
        decision_log.info(json.dumps({"time": clock.as_text(clock.now(), "milliseconds"), "action": action, **fields}))

    def exposition(self) -> bytes:
        if SHARED_FOLDER not in os.environ:
            return prometheus.generate_latest(self._registry)
        of_all_workers = prometheus.CollectorRegistry()
        MultiProcessCollector(of_all_workers)  # type: ignore[no-untyped-call]
        return prometheus.generate_latest(of_all_workers)


class Timing:
    """Counts each request under its route's pattern, never under the path that was asked for."""

    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app, self._monitor = app, monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def counting_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                method = scope["method"] if scope["method"] in _METHODS else "other"
                route = getattr(scope.get("route"), "path_format", "other")
                self._monitor.requests.labels(method, route, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, counting_send)
