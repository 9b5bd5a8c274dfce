"""What the downloader asks of a server, and what it gets back, whatever the protocol."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from biotope.core.errors import BiotopeError
from biotope.sources.remote import shown_url

TIMEOUT = 60  # seconds of silence
BLOCK = 1 << 20


@dataclass(frozen=True)
class Version:
    """How a server tells one state of a file from another. It is false if the server gives no such mark."""

    etag: str = ""
    modified: str = ""
    location: str = ""  # after redirects, and without a query

    def __bool__(self) -> bool:
        return bool(self.etag or self.modified)


@dataclass(frozen=True)
class Request:
    """A request for a file: unless it is still `held`, and from `offset` on if it is still `begun`."""

    url: str
    held: Version = Version()
    begun: Version = Version()
    offset: int = 0


@dataclass(frozen=True)
class Reply:
    """A file's bytes from `offset` on, as they travel."""

    url: str  # after redirects
    version: Version
    offset: int
    size: int | None  # of the whole
    blocks: Iterator[bytes]
    file_name: str = ""
    media_type: str = ""
    encoding: str = ""


class Interrupted(Exception):
    """A transfer failed in a way that may pass. Unless it `can_resume`, the next one starts from the beginning."""

    def __init__(self, cause: str, *, can_resume: bool = True) -> None:
        super().__init__(cause)
        self.can_resume = can_resume


def failure(url: str, cause: str, **facts: int) -> BiotopeError:
    message = f"cannot download {shown_url(url)}: {cause}"
    return BiotopeError(message, None, code="download_failed", url=shown_url(url), **facts)
