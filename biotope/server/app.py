"""The web application: its page, its guard against other sites, its errors, and the socket that it listens on."""

from __future__ import annotations

import errno
import re
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from biotope import __version__
from biotope.core.errors import BiotopeError, Finding, finding_json
from biotope.report.page import EXPLORER, page
from biotope.server.api import api
from biotope.server.session import Sessions

LOOPBACK = "127.0.0.1"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)  # any port, as an SSH tunnel may change it
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATUS = {"unknown_node": 404, "unknown_edge": 404, "unknown_query": 404, "no_graph": 503, "graph_replaced": 503}


def listen(port: int) -> socket.socket:
    """A socket on the loopback address. Port 0 takes any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise
        message = f"port {port} is in use or reserved. Choose another with --port, or any free one with --port 0."
        raise BiotopeError(message, code="port_in_use", port=port) from error


def server(sessions: Sessions) -> uvicorn.Server:
    config = uvicorn.Config(_application(sessions), log_level="error", proxy_headers=False, timeout_graceful_shutdown=2)
    return uvicorn.Server(config)


def run(sessions: Sessions, listener: socket.socket) -> None:
    """Answer until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        server(sessions).run([listener])


def _application(sessions: Sessions) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        preparing = threading.Thread(target=sessions.prepare)
        preparing.start()
        try:
            yield
        finally:
            sessions.close()
            preparing.join()

    app = FastAPI(
        title="biotope",
        summary="Read a stored graph. A failure gives `findings`, as a command does with --json.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from the internet
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={BiotopeError: _refused, RequestValidationError: _invalid, HTTPException: _no_such_address},
    )
    app.state.sessions = sessions
    app.include_router(api)
    app.add_api_route("/", _explorer, include_in_schema=False)
    app.middleware("http")(_guard)
    return app


def _explorer() -> HTMLResponse:
    return HTMLResponse(page("biotope", ("served.js", "tools.js", *EXPLORER), is_served=True))


async def _guard(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    """Refuse what another site makes a browser send: under its own name, from its scripts, or from its forms."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
    if not _OWN_HOST.fullmatch(host) or origin not in (None, f"http://{host}") or is_foreign:
        message = f"this server answers only its own pages, at {LOOPBACK} or localhost."
        response: Response = _failure(
            403, [Finding(message, code="foreign_request", facts={"host": host, "origin": origin})]
        )
    else:
        response = await respond(request)
    response.headers.update(_HEADERS)
    return response


def _failure(status: int, findings: Iterable[Finding]) -> JSONResponse:
    return JSONResponse({"findings": [finding_json(finding) for finding in findings]}, status)


async def _refused(_: Request, error: BiotopeError) -> Response:
    return _failure(_STATUS.get(error.findings[0].code, 400), error.findings)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    faults = ((str(fault["loc"][-1]), fault["msg"]) for fault in error.errors())
    return _failure(
        400, (Finding(f"{name}: {text}.", code="invalid_argument", facts={"argument": name}) for name, text in faults)
    )


async def _no_such_address(request: Request, error: HTTPException) -> Response:
    if error.status_code == 404 and not request.url.path.startswith("/api/"):
        return HTMLResponse(_explorer().body, 404)  # the page says so itself, and offers its search
    message = f"there is no {request.method} {request.url.path}. /openapi.json lists what there is."
    return _failure(error.status_code, [Finding(message, code="wrong_usage")])
