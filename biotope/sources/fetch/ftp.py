"""Ask for files over anonymous FTP."""

from __future__ import annotations

import ftplib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import unquote, urlsplit

from biotope.core.errors import BiotopeError
from biotope.sources.fetch.transfer import BLOCK, TIMEOUT, Interrupted, Reply, Request, Version, failure
from biotope.sources.remote import shown_url


@contextmanager
def open_ftp(request: Request) -> Iterator[Reply | None]:
    """Yield the file, or None if its time and size are still those of the version that is held."""
    with closing(ftplib.FTP(timeout=TIMEOUT)) as server:
        with _explained(request.url):
            address = urlsplit(request.url)
            path = unquote(address.path).removeprefix("/")
            server.connect(address.hostname or "", address.port or ftplib.FTP_PORT)
            server.login()
            server.voidcmd("TYPE I")
            size, version = None, Version()
            with suppress(ftplib.error_perm):  # both commands are optional
                size = server.size(path)
                version = Version(modified=f"{server.voidcmd(f'MDTM {path}')[4:]} {size}")
        offset = request.offset if version == request.begun else 0
        is_held = bool(version) and version == request.held
        yield None if is_held else Reply(request.url, version, offset, size, _blocks(server, request.url, path, offset))


def _blocks(server: ftplib.FTP, url: str, path: str, offset: int) -> Iterator[bytes]:
    with _explained(url, is_resumed=bool(offset)):
        try:
            connection = server.transfercmd(f"RETR {path}", offset or None)
        except ftplib.error_perm:
            _refuse_a_folder(server, url, path)
            raise
        with connection:
            while block := connection.recv(BLOCK):
                yield block
        server.voidresp()


def _refuse_a_folder(server: ftplib.FTP, url: str, path: str) -> None:
    with suppress(ftplib.error_perm):
        server.cwd(path)
        raise BiotopeError(f"{shown_url(url)} is a folder, not a file.", code="not_fetchable", url=shown_url(url))


@contextmanager
def _explained(url: str, *, is_resumed: bool = False) -> Iterator[None]:
    try:
        yield
    except ftplib.error_perm as error:
        if is_resumed:
            raise Interrupted("the server refused to resume", can_resume=False) from None
        raise failure(url, f"the server answered {str(error).splitlines()[0].rstrip('.')}.") from None
    except ValueError:
        raise failure(url, "it is no valid URL.") from None
    except ftplib.all_errors as error:
        raise Interrupted(getattr(error, "strerror", "") or str(error) or "the connection broke") from None
