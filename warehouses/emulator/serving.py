"""What the emulators share: a server on loopback, and exact decimal division."""

import decimal
import logging
import socket
import sys
import threading
import warnings
from typing import Any

import uvicorn


def serve(app: Any) -> None:
    """Prints a free port, and serves it until standard input closes."""
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_level="error", lifespan="off", timeout_keep_alive=3600)
    server = uvicorn.Server(config)

    def stop_with_parent() -> None:
        sys.stdin.read()
        server.should_exit = server.force_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    print(listener.getsockname()[1], flush=True)
    server.run([listener])


def divide(dividend: str, divisor: str, scale: int) -> str:
    """Divides decimals and rounds half away from zero, where DuckDB gives a float."""
    with decimal.localcontext(prec=100, rounding=decimal.ROUND_HALF_UP):
        quotient = decimal.Decimal(dividend) / decimal.Decimal(divisor)
        return f"{quotient:.{scale}f}"
