"""Binds a socket, and serves an application on it until SIGTERM or SIGINT."""

import ipaddress
import socket

import uvicorn
from starlette.types import ASGIApp

from ..errors import reraise_as_input_error

SHUTDOWN_TIMEOUT_SECONDS = 60


def create_listener(host: str, port: int) -> socket.socket:
    with reraise_as_input_error(f"Cannot listen on --host {host!r} with --port {port}"):
        family, *_, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server((address[0], port), family=family)
    # Connections inherit the option. Without it, asyncio's responses wait for the client's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def get_url_host(listener: socket.socket) -> str:
    address = listener.getsockname()[0]
    return f"[{address}]" if listener.family == socket.AF_INET6 else address


def run_server(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    uvicorn.Server(config).run([listener])
