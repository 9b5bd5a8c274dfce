"""Servers on loopback for the tests of downloads."""

import hashlib
import http.server
import threading
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from biotope.sources.fetch import downloader, web

TOKEN_VARIABLES = (
    *("HF_TOKEN", "HF_ENDPOINT", "KAGGLE_API_TOKEN", "KAGGLE_USERNAME", "KAGGLE_KEY", "KAGGLE_API_ENDPOINT"),
    *("ZENODO_TOKEN", "DATAVERSE_KEY", "DATAVERSE_SERVER", "BIOTOPE_TOKENS"),
)


@dataclass
class Asked:
    path: str
    headers: object
    status: int = 0


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves `files`, by path. Each is bytes, a place to redirect to, or a function that is given the handler."""

    def do_GET(self):
        self.server.log.append(Asked(self.path, self.headers))
        content = self.server.files.get(self.path.lstrip("/").partition("?")[0])
        if callable(content):
            content(self)
        elif isinstance(content, str):
            self.send(302, Location=content)
        elif content is None:
            self.send(404)
        else:
            self.send_file(content)

    def send(self, status, body=b"", *, cut=None, sized=True, **headers):
        self.server.log[-1].status = status
        self.send_response(status)
        for name, value in (headers | ({"Content-Length": len(body)} if sized else {})).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body[:cut])

    def send_file(self, body, **more):
        """Answer as a static server does, with an ETag, conditions and ranges."""
        etag = f'"{hashlib.md5(body).hexdigest()}"'
        if self.headers["If-None-Match"] == etag:
            self.send(304, ETag=etag)
        elif self.headers["Range"] and self.headers["If-Range"] == etag:
            start = int(self.headers["Range"][6:-1])
            self.send(206, body[start:], ETag=etag, Content_Range=f"bytes {start}-{len(body) - 1}/{len(body)}", **more)
        else:
            self.send(200, body, ETag=etag, **more)

    def log_message(self, *_):
        pass


@pytest.fixture
def start_site(monkeypatch):
    """A function that starts a web server. No token of the person who runs the tests is in reach, and nothing waits."""
    for name in TOKEN_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(backoff_factor=0))
    monkeypatch.setattr(downloader, "PAUSES", (0, 0))

    def start():
        site = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        site.files, site.log, site.url = {}, [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(site.shutdown)
        return site

    with ExitStack() as stack:
        yield start


@pytest.fixture
def site(start_site):
    return start_site()
