"""Binding an address, and running the app there."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from rarebird.errors import RarebirdError
from rarebird.web._app import make_app


def serve(
    model: Path | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    folder: Path = Path("rarebird-runs"),
    max_upload: int = 500,
    announce: Callable[[str], None] = print,
) -> None:
    """Do what `rarebird serve` does, until interrupted. Port 0 takes any free one."""
    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
        raise RarebirdError("--token needs 16 or more letters, digits or any of . ~ + / = _ -")
    if not 0 <= port < 2**16 or max_upload < 1:
        raise RarebirdError("--port is from 0 to 65535, and --max-upload is 1 or more.")
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        ip, made = ipaddress.ip_address(address), None
        if token is None and not ip.is_loopback:
            token = made = secrets.token_urlsafe(24)
        app = make_app(model, folder=folder, token=token, max_upload=max_upload)
        name = socket.gethostname() if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else ip
        announce(f"Open http://{name}:{port}/" + (f"#token={made}" if made else ""))
        if not ip.is_loopback:
            announce("Others on the network need the token. The connection is not encrypted.")
        announce(f"Runs are kept in {folder.absolute()}. Press Ctrl+C to stop.")
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=3, ws="none"
        )
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2_048)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise RarebirdError(
            f"Cannot listen on {host}:{port}. {reason}. Change --host or --port."
        ) from error
    # Connections inherit this. Without it, each answer waits 40 ms for the client's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
