"""Tell whether what a server sent is the file that was meant."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.sources.drift import digest
from biotope.sources.fetch.transfer import Reply, failure
from biotope.sources.remote import shown_url

_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<")
_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?(?>\s|<\?xml.*?>|<!--.*?-->)*<(!doctype\s+html|html|head|body|script|meta)[\s>]", re.I | re.S
)


@dataclass(frozen=True)
class Expected:
    """What is known of a file before it is downloaded."""

    names: tuple[str, ...] = ()  # which come before the server's
    checksum: tuple[str, str] | None = None  # the algorithm, and the digest in hex
    size: str = ""  # as a manifest writes it: `6443`, `6443 B` or `6.4 KB`
    media_types: tuple[str, ...] = ()
    most_bytes: int | None = None
    if_different: str = "If the new version is the one you want, correct the manifest."

    @property
    def is_page(self) -> bool:
        is_named_so = any(name.lower().endswith((".html", ".htm")) for name in self.names)
        return is_named_so or any("html" in each for each in self.media_types)


def check_content(url: str, reply: Reply, path: Path, sha256: str, expected: Expected) -> None:
    """Raise unless the file at `path` has the expected checksum or, without one, is whole and no stray web page."""
    shown, size = shown_url(url), path.stat().st_size
    algorithm, stated = expected.checksum or ("sha256", "")
    actual = sha256 if algorithm == "sha256" else digest(path, algorithm)
    if actual == stated:
        return
    if not expected.is_page and _is_page(path, reply.media_type):
        if reply.url.endswith("/") and shown_url(reply.url).rstrip("/").endswith(shown.rstrip("/").rpartition("/")[2]):
            raise BiotopeError(f"{shown} is a folder, not a file.", code="not_fetchable", url=shown)
        message = (
            f"{shown} gave a web page, not the file. It was not kept. If the page asks you to log in, put a token in"
            " the environment (docs/fetching.md); if it links to the file, use that link."
        )
        raise BiotopeError(message, code="unexpected_web_page", url=shown)
    if stated:
        message = f"{shown} has the {algorithm} checksum {actual}, but the manifest says {stated}. It was not kept."
        raise BiotopeError(
            f"{message} {expected.if_different}", code="checksum_mismatch", url=shown, actual=actual, expected=stated
        )
    sizes = size_range(expected.size)
    if sizes and size not in sizes:
        message = f"{shown} gave {size:,} bytes, but its size is stated as {expected.size}. It was not kept."
        raise BiotopeError(
            f"{message} Try again. {expected.if_different}",
            code="size_mismatch",
            url=shown,
            size=size,
            expected=expected.size,
        )
    if not size and not sizes:
        raise failure(url, "the server sent an empty file.")


def size_range(stated: str) -> range | None:
    """The sizes that a text can mean. `1.5 KB` is rounded, and its K may be 1,000 or 1,024."""
    if not (parts := re.fullmatch(r"([0-9]{1,19})(?:\.([0-9]{1,9}))? *([KMGT]?)(i?B|bytes)?", stated.strip(), re.I)):
        return None
    whole, fraction, prefix, _ = parts.groups("")
    if not prefix:
        return None if fraction else range(int(whole), int(whole) + 1)
    number, step, power = float(f"{whole}.{fraction}"), 10 ** -len(fraction), "KMGT".index(prefix.upper()) + 1
    return range(int((number - step) * 1000**power), int((number + step) * 1024**power) + 1)


def _is_page(path: Path, media_type: str) -> bool:
    """Whether it is a web page. The content decides, since servers label tables as HTML and login pages as text."""
    with path.open("rb") as file:
        start = file.read(2048)
    is_labelled = media_type.startswith("text/html") and b"<?xml" not in start
    return bool(_PAGE.match(start) or (is_labelled and _MARKUP.match(start)))
