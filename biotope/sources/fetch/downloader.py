"""Download one file beside its place: with retries, resumed where it stopped, and checked."""

from __future__ import annotations

import gzip
import json
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.core.files import replacing, write_text
from biotope.core.project import HIDDEN, Project
from biotope.formats.file import DataFile
from biotope.sources.drift import digest
from biotope.sources.fetch.checks import Expected, check_content
from biotope.sources.fetch.ftp import open_ftp
from biotope.sources.fetch.transfer import BLOCK, Interrupted, Reply, Request, Version, failure
from biotope.sources.fetch.web import Web
from biotope.sources.remote import best_name, short_hash, shown_url, url_name

PAUSES = (0.0, 0.5, 2.0)  # seconds before each further try, counted from the last that got further

Progress = Callable[[str, int, int | None], None]  # a file's name, its bytes so far, and its size if known


@dataclass(frozen=True)
class Received:
    """A whole and checked download in a hidden file, which is deleted unless it is moved."""

    draft: Path
    name: str
    sha256: str
    url: str  # after redirects


class _Versions:
    """What servers called the files that they sent, in `.biotope/downloads/`. Losing it only costs a download."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def _path(self, name: str) -> Path:
        return self._project.permit(self._project.root / HIDDEN / "downloads" / name)

    def get(self, url: str, content: str) -> Version:
        """The version of `content`, which is a checksum or the path of a file that was begun."""
        with suppress(OSError, ValueError, TypeError):
            stored = json.loads(self._path(short_hash(f"{url} {content}", 32)).read_bytes())
            return Version(*(str(stored[name]) for name in asdict(Version()) if name in stored))
        return Version()

    def put(self, url: str, content: str, version: Version) -> None:
        path = self._path(short_hash(f"{url} {content}", 32))
        if version:
            write_text(self._path(".gitignore"), "*\n")
            write_text(path, json.dumps(asdict(version)))
        else:
            path.unlink(missing_ok=True)


class Downloader:
    """Downloads the files of one command, which share cookies. The caller holds the project's lock."""

    def __init__(self, project: Project, web: Web, on_progress: Progress) -> None:
        self.project, self.web, self._on_progress = project, web, on_progress
        self._versions = _Versions(project)

    @contextmanager
    def receive(self, url: str, folder: Path, expected: Expected) -> Iterator[Received]:
        """Download a file into a draft in `folder`."""
        with self.receive_if_changed(url, folder, expected, "") as received:
            assert received
            yield received

    @contextmanager
    def receive_if_changed(self, url: str, folder: Path, expected: Expected, held: str) -> Iterator[Received | None]:
        """Download a file as `receive` does, but yield None if the server's file still has the SHA-256 `held`."""
        if re.match(r"[^/]*//[^/?#]*@", url):
            message = f"{shown_url(url)} is given with a user or password, which is not sent. See docs/fetching.md."
            raise BiotopeError(message, code="credentials_in_url", url=shown_url(url))
        draft, is_new = self.project.permit(folder) / f".{short_hash(url, 16)}.part", not folder.exists()
        if draft.is_symlink():
            draft.unlink()
        folder.mkdir(parents=True, exist_ok=True)
        is_unfinished = True
        try:
            reply = self._transfer(Request(url, self._versions.get(url, held)), draft, expected)
            is_unfinished = False
            received = self._checked(url, reply, draft, expected) if reply else None
            yield received if received and received.sha256 != held else None
        finally:
            if not is_unfinished or not self._versions.get(url, str(draft)):
                draft.unlink(missing_ok=True)
                self._versions.put(url, str(draft), Version())
            if is_new and not any(folder.iterdir()):
                folder.rmdir()

    def _transfer(self, request: Request, draft: Path, expected: Expected) -> Reply | None:
        """Fill the draft, and return the last reply. What an earlier command began is resumed."""
        pauses, furthest, is_ours = iter(PAUSES), 0, False
        while True:
            begun = self._versions.get(request.url, str(draft))
            can_resume = draft.is_file() and (begun or (is_ours and expected.checksum))
            offset = draft.stat().st_size if can_resume else 0
            try:
                return self._try(replace(request, begun=begun, offset=offset), draft, expected)
            except Interrupted as stop:
                done, is_ours = draft.stat().st_size if draft.is_file() else 0, True
                if not stop.can_resume:
                    draft.unlink(missing_ok=True)
                elif done > furthest:
                    pauses, furthest = iter(PAUSES), done
                if (pause := next(pauses, None)) is None:
                    raise failure(request.url, f"{stop}. Try again.") from None
                time.sleep(pause)

    def _try(self, request: Request, draft: Path, expected: Expected) -> Reply | None:
        with (open_ftp if request.url.lower().startswith("ftp:") else self.web.open)(request) as reply:
            if not reply:
                return None
            name, done, cause = _name(reply, request.url, expected), reply.offset, "the connection closed"
            with draft.open("ab" if reply.offset else "wb") as file:
                self._versions.put(request.url, str(draft), reply.version)
                try:
                    for block in reply.blocks:
                        done += file.write(block)
                        self._on_progress(name, done, reply.size)
                        _check_limit(request.url, done, expected)
                except Interrupted as stop:
                    if not stop.can_resume or reply.size in (None, done):
                        raise
                    cause = str(stop)
            if reply.size not in (None, done):
                raise Interrupted(f"{cause} after {done:,} of {reply.size:,} bytes")
            return reply

    def _checked(self, url: str, reply: Reply, draft: Path, expected: Expected) -> Received:
        name = _name(reply, url, expected)
        if reply.encoding in ("gzip", "x-gzip"):
            _decode(url, draft, name, expected)
        elif reply.encoding in ("br", "zstd", "deflate", "compress"):
            raise failure(url, f"the server packed it with {reply.encoding}, though it was asked not to.")
        sha256 = digest(draft)
        check_content(url, reply, draft, sha256, expected)
        self._versions.put(url, sha256, reply.version)
        return Received(draft, name, sha256, reply.url)


@contextmanager
def downloading(project: Project, on_progress: Progress = lambda name, done, size: None) -> Iterator[Downloader]:
    """Yield a downloader, and close its connections afterwards."""
    with Web() as web:
        yield Downloader(project, web, on_progress)


def _name(reply: Reply, url: str, expected: Expected) -> str:
    return best_name(*expected.names, reply.file_name, url_name(url), url_name(reply.url))


def _check_limit(url: str, size: int, expected: Expected) -> None:
    if (most := expected.most_bytes) and size > most:
        message = f"{shown_url(url)} is larger than the limit of {most:,} bytes for a manifest."
        raise BiotopeError(message, code="file_too_large", limit=most)


def _decode(url: str, draft: Path, name: str, expected: Expected) -> None:
    """Undo `Content-Encoding: gzip`, unless the server only means by it that the file itself is a `.gz`."""
    packed, size = DataFile(draft, shown_url(url)), 0
    try:
        with gzip.open(draft) as source:
            if name.lower().endswith((".gz", ".tgz", ".bgz")) and not source.peek(2).startswith(b"\x1f\x8b"):
                return
            with replacing(draft) as decoded, decoded.open("wb") as file:
                while block := source.read(BLOCK):
                    size += file.write(block)
                    packed.check_expansion(size)
                    _check_limit(url, size, expected)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise failure(url, "it came packed with gzip, and is damaged or cut short. Try again.") from None
