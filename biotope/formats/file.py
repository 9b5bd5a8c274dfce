"""A file to read: where it is, what users call it, and its bytes and text, compressed or not."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from biotope.core.errors import BiotopeError, Finding, Place, UsageError, nearest

COMPRESSIONS = (".gz", ".bgz", ".bz2", ".xz")
CHUNK = 1 << 16
MAX_LINE = 32 << 20  # characters
MAX_EXPANSION = 200  # times the packed size, once the unpacked size passes FREE_EXPANSION
FREE_EXPANSION = 256 << 20

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_PREVIEW_BYTES = 16 << 20
_LONGEST_CHARACTER = 4  # bytes


def plain_name(name: str) -> Path:
    """A file's name less its compression suffix."""
    path = Path(Path(name).name)
    return Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path


def codec(encoding: str) -> str:
    """Python's own name for an encoding. A byte-order mark is dropped on reading, so it needs no name."""
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        message = f"unknown encoding '{encoding}'. Use a name such as utf-8, utf-16 or windows-1252."
        raise UsageError(message, code="unknown_encoding", encoding=encoding) from None


@dataclass(frozen=True)
class DataFile:
    """One file. Its methods unpack and decode it, and their errors name it as the user knows it."""

    path: Path  # where the bytes are: a temporary copy, for a member of an archive
    display_path: str  # for messages and provenance, such as `data/go.zip/terms.tsv`
    name: str = ""  # its path in the folder or archive that holds it; by default the last part of `path`
    given_encoding: str | None = None  # from a flag or a manifest
    archive: Path | None = None  # the file in the project that it was unpacked from
    preview_bytes: int = 0  # if only its start will be read: how much of it settles the encoding

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.path.name)

    @property
    def stem(self) -> str:
        """`genes`, for `genes.tsv.gz`."""
        return plain_name(self.name).stem

    @property
    def suffix(self) -> str:
        """`.tsv`, for `genes.TSV.gz`."""
        return plain_name(self.name).suffix.lower()

    @cached_property
    def compression(self) -> str | None:
        """`gzip`, `bz2` or `lzma`, by the first bytes: browsers unpack files and leave their names as they were."""
        with self.path.open("rb") as file:
            start = file.read(8)
        if start[:3] == b"BZh" and start[4:7] == b"1AY":
            return "bz2"
        return {b"\x1f\x8b": "gzip", b"\xfd7": "lzma"}.get(start[:2])

    @cached_property
    def encoding(self) -> str:
        """The given encoding, or else what chardet makes of the first part of the file that is not plain ASCII."""
        if self.given_encoding:
            return codec(self.given_encoding)
        chunks, seen = self.chunks(), 0
        for chunk in chunks:
            if not chunk.isascii() or b"\0" in chunk:
                import chardet

                evidence = chunk + next(chunks, b"")[:_LONGEST_CHARACTER]  # the chunk may end within a character
                return codec(chardet.detect(evidence, include_encodings=_ENCODINGS)["encoding"] or "utf-8")
            seen += len(chunk)
            if 0 < self.preview_bytes <= seen:
                break
        return "utf-8"

    @property
    def is_binary(self) -> bool:
        return "\0" in self.start(4096)

    def with_encoding(self, encoding: str | None) -> DataFile:
        """The file as read in `encoding`, if that is given."""
        return self if encoding in (None, self.given_encoding) else replace(self, given_encoding=encoding)

    def previewed(self, size: int = _PREVIEW_BYTES) -> DataFile:
        """The file, for a reader of only its first rows."""
        return replace(self, preview_bytes=size)

    def error(self, message: str, line: int | None = None, *, code: str, **facts: Any) -> BiotopeError:
        """An error to raise about this file. The message gives the cause, then the fix."""
        return BiotopeError(message, Place(self.display_path, line), code=code, **facts)

    def warning(self, message: str, line: int | None = None, *, code: str, **facts: Any) -> Finding:
        return Finding(message, Place(self.display_path, line), "warning", code, facts)

    def encoding_warnings(self) -> list[Finding]:
        """A warning if Windows-1252 was only guessed: any bytes pass for it, and so do those of a damaged file."""
        if self.given_encoding or self.encoding != "cp1252":
            return []
        lines = ((number, line) for number, line in enumerate(self.lines("replace"), 1) if not line.isascii())
        number, line = next(lines, (1, ""))
        word = next((word for word in re.split(r'[\s,;|"]', line, flags=re.ASCII) if not word.isascii()), "")[:60]
        message = (
            f"the text is not all UTF-8, and is read as Windows-1252, which gives {word!r}."
            " Pass --encoding windows-1252 if that is right, and else its true encoding."
        )
        return [self.warning(message, number, code="encoding_guessed", encoding="windows-1252", example=word)]

    def check_expansion(self, unpacked: int) -> None:
        """Refuse the file if this many bytes are too many to come out of it."""
        if unpacked > FREE_EXPANSION and unpacked > MAX_EXPANSION * self._size:
            message = f"it unpacks beyond the limit of {MAX_EXPANSION} times its size."
            fix = "If you trust it, unpack it yourself."
            raise self.error(f"{message} {fix}", code="unpacks_too_far", limit=MAX_EXPANSION)

    @cached_property
    def _size(self) -> int:
        return self.path.stat().st_size

    def unpacking_error(self, cause: Exception) -> BiotopeError:
        return self.error(f"cannot be unpacked: {cause}. Get a whole copy of it.", code="damaged_file")

    def missing_table(self, table: str, known: Collection[str]) -> BiotopeError:
        """The error for a table that the manifest names and the file lacks."""
        cause = f"it has no table '{table}'. {nearest(table, known)}" if table else "it holds no rows."
        message = f"{cause} If the file has changed, run `biotope add --rebake`."
        return self.error(message, code="missing_table", table=table, known=list(known))

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """A stream of the unpacked bytes."""
        if not self.compression:
            with self.path.open("rb") as file:
                yield file
            return
        opener: Any = {"gzip": gzip.open, "bz2": bz2.open, "lzma": lzma.open}[self.compression]
        with opener(self.path, "rb") as packed, io.BufferedReader(_Unpacked(self, packed), CHUNK) as unpacked:
            yield unpacked

    @contextmanager
    def open_text(self, errors: str = "strict") -> Iterator[IO[str]]:
        """A stream of the text, with line ends as they are and without a byte-order mark."""
        encoding = self.encoding
        try:
            with self.open_bytes() as file:
                yield io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, errors, newline="")
        except UnicodeError as error:
            message = f"the text is not valid {encoding}. Name its encoding with --encoding, or save it as UTF-8."
            raise self.error(message, self._undecodable_line(), code="wrong_encoding", encoding=encoding) from error

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes, in parts that end with a line where lines are short."""
        with self.open_bytes() as file:
            while chunk := file.read(CHUNK) + file.readline(CHUNK):
                yield chunk

    def lines(self, errors: str = "strict") -> Iterator[str]:
        """The lines of the text, each with its line end."""
        with self.open_text(errors) as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    message = f"the line is longer than the limit of {MAX_LINE:,} characters."
                    raise self.error(message, number, code="row_too_long", limit=MAX_LINE)
                yield line

    def start(self, characters: int) -> str:
        """The start of the text, by which to tell a format. Bytes that do not decode are replaced."""
        with self.previewed(_LONGEST_CHARACTER * characters).open_text("replace") as text:
            return text.read(characters)

    def read_text(self) -> str:
        """The whole text of a small file."""
        with self.open_text() as text:
            return text.read()

    def as_utf8(self, copy: Path) -> DataFile:
        """The file as an engine can read it: itself if it is plain UTF-8, and else unpacked and decoded into `copy`.

        What is UTF-8 already is not checked here, since the engine does that, and keeps any byte-order mark.
        """
        return self.unpacked(copy) if self.encoding == "utf-8" else self.decoded(copy)

    def unpacked(self, copy: Path) -> DataFile:
        """The file itself if it is not compressed, and else an unpacked `copy` that goes by its names."""
        if not self.compression:
            return self
        with self.open_bytes() as source, copy.open("wb") as file:
            shutil.copyfileobj(source, file)
        return replace(self, path=copy, archive=self.archive or self.path)

    def decoded(self, copy: Path) -> DataFile:
        """Write the text to `copy`, as UTF-8 without a byte-order mark."""
        with self.open_text() as text, copy.open("w", encoding="utf-8", newline="") as file:
            shutil.copyfileobj(text, file)
        return self.stored_at(copy)

    def stored_at(self, copy: Path) -> DataFile:
        """A UTF-8 copy, which goes by this file's names."""
        return replace(self, path=copy, given_encoding="utf-8")

    def _undecodable_line(self) -> int:
        decoder, line = codecs.getincrementaldecoder(self.encoding)("replace"), 1
        for chunk in self.chunks():
            try:
                good, bad, _ = decoder.decode(chunk).partition("\ufffd")
            except UnicodeError:  # UTF-16 without its mark
                break
            line += good.count("\n")
            if bad:
                break
        return line


class _Unpacked(io.RawIOBase):
    """A decompressor's output, which stops at the limit of expansion, and whose errors name the file."""

    def __init__(self, file: DataFile, source: io.BufferedIOBase) -> None:
        self._file, self._source, self._unpacked = file, source, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._source.readinto1(buffer)
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise self._file.unpacking_error(error) from error
        self._unpacked += size
        self._file.check_expansion(self._unpacked)
        return size
