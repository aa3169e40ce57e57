"""A channel to a coordinator: its token, TLS, and what a call's faults mean."""

import ipaddress
import logging
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import grpc

from quarry.errors import BadInput, NoServer, QuarryError, located
from quarry.service.endpoint import Endpoint
from quarry.v1 import blobs_pb2_grpc, jobs_pb2_grpc

_Request = TypeVar("_Request")
_Reply = TypeVar("_Reply")
_Code = grpc.StatusCode

_MOST_MESSAGE_BYTES = 64 << 20
_KEEPALIVE_MILLISECONDS = 20_000
_RETRY_PAUSE = 0.25
# A coordinator that stops cancels the calls in flight.
_TRANSIENT = (_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.CANCELLED)
_BAD_INPUT = (
    _Code.INVALID_ARGUMENT,
    _Code.NOT_FOUND,
    _Code.ALREADY_EXISTS,
    _Code.FAILED_PRECONDITION,
    _Code.OUT_OF_RANGE,
)

log = logging.getLogger("quarry")


@dataclass(frozen=True)
class Route:
    target: str
    uses_tls: bool
    proxy: str | None


def route_to(endpoint: Endpoint) -> Route:
    address = re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:.]+\]):(\d{1,5})", endpoint.server, re.ASCII)
    if not address or not 0 < int(address[2]) < 1 << 16:
        raise BadInput(f'"{endpoint.server}" is not an address; write HOST:PORT, such as localhost:7400 or [::1]:7400')
    # A resolver could send "localhost", and with it a token in the clear, to another machine.
    host = "127.0.0.1" if address[1] == "localhost" else address[1]
    try:
        is_loopback = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        is_loopback = False
    # Clusters set http_proxy for downloads, and such a proxy seldom reaches a coordinator.
    proxy = None if is_loopback else os.environ.get("QUARRY_PROXY") or None
    return Route(f"dns:///{host}:{address[2]}", not is_loopback or endpoint.ca_file is not None, proxy)


class Connection:
    def __init__(self, endpoint: Endpoint, patience: float) -> None:
        self.endpoint = endpoint
        self.patience = patience
        self.metadata = (("authorization", f"Bearer {_read_token(endpoint.token_file)}"),)
        # The working directory may change while the connection is open.
        self.command_options = endpoint.command_options()
        self._channel = _open_channel(endpoint)
        self.jobs = jobs_pb2_grpc.JobsStub(self._channel)
        self.blobs = blobs_pb2_grpc.BlobsStub(self._channel)
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()

    def call(
        self, method: "grpc.UnaryUnaryMultiCallable[_Request, _Reply]", request: _Request, timeout: float = 120
    ) -> _Reply:
        with self.explaining():
            return method(request, timeout=timeout, metadata=self.metadata)

    def patiently(self, attempt: Callable[[], _Reply], timeout: float | None = None) -> _Reply:
        """Repeats what is safe to repeat, for as long as the coordinator may be away."""
        outage = Outage(self, timeout)
        while True:
            with outage.tolerated():
                return attempt()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raises the package's exceptions in place of gRPC's, which stay as their cause."""
        if self._is_closed:
            raise NoServer(f"the client of {self.endpoint.server} has been closed")
        try:
            yield
        except grpc.RpcError as error:
            server, code, details = self.endpoint.server, error.code(), error.details()
            if code in (*_TRANSIENT, _Code.UNIMPLEMENTED):
                raise NoServer(f"no coordinator answers at {server}: {details}") from error
            if code in (_Code.UNAUTHENTICATED, _Code.PERMISSION_DENIED):
                token_file = self.endpoint.token_file
                raise NoServer(f"no permission at {server} with the token in {token_file}: {details}") from error
            raise (BadInput if code in _BAD_INPUT else QuarryError)(details) from error


def code_of(fault: QuarryError) -> grpc.StatusCode | None:
    return fault.__cause__.code() if isinstance(fault.__cause__, grpc.RpcError) else None


class Outage:
    """How long the coordinator has been away."""

    def __init__(self, connection: Connection, timeout: float | None = None) -> None:
        self._connection = connection
        self._patience = connection.patience if timeout is None else min(timeout, connection.patience)
        self._since: float | None = None

    def end(self) -> None:
        self._since = None

    @contextmanager
    def tolerated(self, until: float = math.inf) -> Iterator[None]:
        """Swallows a passing fault until the connection's patience is spent. `until` is the call's deadline."""
        try:
            with self._connection.explaining():
                yield
        except NoServer as fault:
            if code_of(fault) not in _TRANSIENT:
                raise
            # gRPC's clock may reach a deadline a little before this one does.
            is_own_deadline = time.monotonic() > until - _RETRY_PAUSE
            if not is_own_deadline and not self.may_go_on():
                raise

    def may_go_on(self) -> bool:
        if self._since is None:
            self._since = time.monotonic()
            log.warning("the coordinator is away; trying for %g s", self._patience)
        time.sleep(_RETRY_PAUSE)
        return time.monotonic() - self._since < self._patience


def _read_token(file: Path) -> str:
    with located(f"the token file {file}"):
        token = file.read_text("utf-8-sig", "replace").strip()
        if not re.fullmatch("[!-~]{1,4096}", token):
            raise BadInput('it must hold one word of ASCII, as "token" in the coordinator\'s state does')
    return token


def _read_certificate(file: Path) -> bytes:
    with located(f"the CA file {file}"):
        pem = file.read_bytes()
        if b"CERTIFICATE-----" not in pem:
            raise BadInput("it holds no certificate in PEM form")
    return pem


def _open_channel(endpoint: Endpoint) -> grpc.Channel:
    route = route_to(endpoint)
    options = [
        ("grpc.max_receive_message_length", _MOST_MESSAGE_BYTES),
        ("grpc.max_send_message_length", _MOST_MESSAGE_BYTES),
        ("grpc.keepalive_time_ms", _KEEPALIVE_MILLISECONDS),
        ("grpc.keepalive_timeout_ms", _KEEPALIVE_MILLISECONDS),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.service_config_disable_resolution", 1),
        # A certificate is checked against the name that the user gave.
        ("grpc.default_authority", endpoint.server),
        ("grpc.http_proxy", route.proxy) if route.proxy else ("grpc.enable_http_proxy", 0),
    ]
    if not route.uses_tls:
        return grpc.insecure_channel(route.target, options)
    authority = _read_certificate(endpoint.ca_file) if endpoint.ca_file else None
    return grpc.secure_channel(route.target, grpc.ssl_channel_credentials(authority), options)
