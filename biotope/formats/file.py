"""Turn the bytes of a file, compressed or not, into text."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from biotope.core.errors import BiotopeError, Place, UsageError

COMPRESSIONS = (".gz", ".bgz", ".bz2", ".xz")
CHUNK = 1 << 16
MAX_EXPANSION = 200  # times the packed size, once the unpacked size passes FREE_EXPANSION
FREE_EXPANSION = 256 << 20

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def plain_name(name: str) -> Path:
    """A file's name less its compression suffix."""
    path = Path(Path(name).name)
    return Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path


def compression(path: Path) -> str | None:
    """`gzip`, `bz2` or `lzma`, by the first bytes: browsers unpack files and leave their names as they were."""
    with path.open("rb") as file:
        start = file.read(8)
    if start[:3] == b"BZh" and start[4:7] == b"1AY":
        return "bz2"
    return {b"\x1f\x8b": "gzip", b"\xfd7": "lzma"}.get(start[:2])


def check_expansion(unpacked: int, packed: int, shown: str) -> None:
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise BiotopeError(
            f"it unpacks beyond the limit of {MAX_EXPANSION} times its size. If you trust it, unpack it yourself.",
            Place(shown),
        )


@contextmanager
def open_bytes(path: Path, shown: str) -> Iterator[IO[bytes]]:
    """The unpacked bytes."""
    opener: Any = {"gzip": gzip.open, "bz2": bz2.open, "lzma": lzma.open, None: open}[compression(path)]
    try:
        with opener(path, "rb") as file:
            yield file
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise BiotopeError(f"cannot be unpacked: {error}. Get a whole copy of it.", Place(shown)) from error


def chunks(path: Path, shown: str) -> Iterator[bytes]:
    """The unpacked bytes, in parts that end with a line where lines are short."""
    packed, unpacked = path.stat().st_size, 0
    with open_bytes(path, shown) as file:
        while chunk := file.read(CHUNK) + file.readline(CHUNK):
            unpacked += len(chunk)
            check_expansion(unpacked, packed, shown)
            yield chunk


def codec(encoding: str) -> str:
    """Python's own name for an encoding. A byte-order mark is dropped on reading, so it needs no name."""
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise UsageError(f"unknown encoding '{encoding}'. Use a name such as utf-8, utf-16 or windows-1252.") from None


def find_encoding(path: Path, shown: str, *, whole: bool = False) -> str:
    """The encoding of a file's start or, if `whole`, of its first part that is more than ASCII."""
    for chunk in chunks(path, shown):
        if not chunk.isascii() or b"\0" in chunk:
            import chardet

            return codec(chardet.detect(chunk, include_encodings=_ENCODINGS)["encoding"] or "utf-8")
        if not whole:
            break
    return "utf-8"


def is_binary(path: Path, shown: str, encoding: str) -> bool:
    with open_text(path, shown, encoding, "replace") as file:
        return "\0" in file.read(4096)


@contextmanager
def open_text(path: Path, shown: str, encoding: str, errors: str = "strict") -> Iterator[IO[str]]:
    """The text, with line ends as they are and without a byte-order mark."""
    try:
        with open_bytes(path, shown) as file:
            yield io.TextIOWrapper(file, "utf-8-sig" if codec(encoding) == "utf-8" else encoding, errors, newline="")
    except UnicodeError as error:
        raise BiotopeError(
            f"the text is not valid {encoding}. Name its encoding with --encoding, or save it as UTF-8.",
            Place(shown, _first_undecodable_line(path, shown, encoding)),
        ) from error


def _first_undecodable_line(path: Path, shown: str, encoding: str) -> int:
    decoder, line = codecs.getincrementaldecoder(encoding)("replace"), 1
    for chunk in chunks(path, shown):
        try:
            good, bad, _ = decoder.decode(chunk).partition("\ufffd")
        except UnicodeError:  # UTF-16 without its mark
            break
        line += good.count("\n")
        if bad:
            break
    return line


def read_text(path: Path, encoding: str | None = None, shown: str = "") -> str:
    """The whole text of a small file."""
    shown = shown or path.name
    with open_text(path, shown, encoding or find_encoding(path, shown, whole=True)) as file:
        return file.read()


def copy_as_utf8(path: Path, shown: str, encoding: str, target: Path) -> Path:
    """An unpacked copy. What is said to be UTF-8 already is not checked here: the engine does that."""
    if encoding == "utf-8":
        with target.open("wb") as file:
            file.writelines(chunks(path, shown))
        return target
    packed, unpacked = path.stat().st_size, 0
    with open_text(path, shown, encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
        while text := source.read(CHUNK):
            unpacked += copy.write(text)
            check_expansion(unpacked, packed, shown)
    return target
