"""Sequences as FASTA. Python reads them: SQL cannot take the checksum of a chromosome without holding all of it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from biotope.core.errors import BiotopeError, Finding, counted
from biotope.formats.arrow import ArrowFormat
from biotope.formats.base import FileRows, ReadRequest
from biotope.formats.file import CHUNK, MAX_LINE, DataFile
from biotope.formats.parse_cache import LINE, Parsed

if TYPE_CHECKING:
    import pyarrow as pa

MAX_SEQUENCE = MAX_LINE  # residues. A longer sequence has only its length and its checksum

_BLOCK = 16 * CHUNK
_COMMENT = re.compile(rb"\n;.*")
_NO_RESIDUE = re.compile(rb"[^A-Za-z*.\- \t\n]")
_SPACES = b" \t\n"


class Fasta(ArrowFormat):
    name = "fasta"
    suffixes = (".fasta", ".fa", ".fas", ".fna", ".faa", ".ffn", ".frn")
    media_type = "text/x-fasta"

    def read(self, request: ReadRequest) -> FileRows:
        """Read the records. Sequences that are too long to keep draw a warning only if `sequence` is wanted."""
        rows = super().read(request)
        if "sequence" in dict(rows.columns):
            return rows
        return replace(rows, warnings=[each for each in rows.warnings if each.code != "sequence_too_long"])

    def parse(self, file: DataFile, options: Mapping[str, str]) -> Iterable[Parsed]:
        too_long, empty = list[int](), list[int]()
        for entries in _entries(file):
            too_long += [entry.line for entry in entries if entry.length > MAX_SEQUENCE]
            empty += [entry.line for entry in entries if not entry.length]
            yield _batch(entries)
        yield from _warnings(file, too_long, empty)
        yield from file.encoding_warnings()


class _Entry:
    """A header line, and the residues that have followed it so far."""

    __slots__ = ("description", "digest", "id", "length", "line", "parts")

    def __init__(self, file: DataFile, header: bytes, line: int) -> None:
        words = header.decode().strip().split(maxsplit=1)
        if not words:
            raise _malformed(file, "no id follows the >", line)
        self.id, self.description = words[0], words[1] if len(words) > 1 else None
        self.line, self.length = line, 0
        self.digest, self.parts = hashlib.md5(usedforsecurity=False), list[bytes]()

    def add(self, residues: bytes) -> None:
        self.length += len(residues)
        self.digest.update(residues.upper())
        self.parts.append(residues)
        if self.length > MAX_SEQUENCE:
            self.parts.clear()


def _entries(file: DataFile) -> Iterator[list[_Entry]]:
    """The entries that each block of the file completes."""
    entry, line = None, 0  # the line that has been reached
    for block in _blocks(file):
        complete = []
        for index, text in enumerate(block.split(b"\n>")):
            body = text
            if index:
                if entry:
                    complete.append(entry)
                line += 1
                header = text.partition(b"\n")[0]
                entry, body = _Entry(file, header, line), text[len(header) :]
            residues = body.translate(None, _SPACES)
            if not (entry and residues.isalpha()):
                residues = _checked(file, body, line, has_header=bool(entry))
            if entry:
                entry.add(residues)
            line += body.count(b"\n")
        yield complete
    if not entry:
        raise file.error("the file has no sequence.", code="empty_file")
    yield [entry]


def _blocks(file: DataFile) -> Iterator[bytes]:
    """The text in UTF-8, with a line feed before each line and none after. Only a line of residues is ever cut."""
    with file.open_text() as text:
        start = "\n"
        while block := text.read(_BLOCK) + text.readline(_BLOCK):
            if block.endswith("\r"):  # its line feed may follow
                block += text.readline(_BLOCK)
            block = start + (block.replace("\r\n", "\n").replace("\r", "\n") if "\r" in block else block)
            last = block.rfind("\n")
            if len(block) - last > _BLOCK and last >= 0 and block[last + 1] in ">;":
                message = f"a header is longer than the limit of {_BLOCK:,} characters."
                raise file.error(message, code="row_too_long", limit=_BLOCK)
            start = "\n" if block.endswith("\n") else ""
            yield block.removesuffix("\n").encode(errors="replace")


def _checked(file: DataFile, body: bytes, line: int, *, has_header: bool) -> bytes:
    """The residues of lines that hold more than letters, such as gaps or comments. `body` starts within `line`."""
    body = _COMMENT.sub(b"\n", body)
    if stray := (_NO_RESIDUE if has_header else re.compile(rb"\S")).search(body):
        character = body[stray.start() : stray.start() + 4].decode(errors="replace")[0]
        cause = f"{character!r} is no residue" if has_header else "the first sequence has no header that begins with >"
        raise _malformed(file, cause, line + body.count(b"\n", 0, stray.start()))
    return body.translate(None, _SPACES)


def _malformed(file: DataFile, cause: str, line: int) -> BiotopeError:
    message = f"not FASTA: {cause}. Get a whole copy of the file, or name its format with --format."
    return file.error(message, line, code="malformed_row", format="FASTA")


def _batch(entries: Sequence[_Entry]) -> pa.RecordBatch:
    import pyarrow as pa

    return pa.record_batch(
        {
            "id": pa.array([entry.id for entry in entries], pa.string()),
            "description": pa.array([entry.description for entry in entries], pa.string()),
            "length": pa.array([entry.length for entry in entries], pa.int64()),
            "md5": pa.array([entry.digest.hexdigest() for entry in entries], pa.string()),
            "sequence": pa.array([b"".join(entry.parts) or None for entry in entries], pa.string()),
            LINE: pa.array([entry.line for entry in entries], pa.int64()),
        }
    )


def _warnings(file: DataFile, too_long: Sequence[int], empty: Sequence[int]) -> Iterator[Finding]:
    if too_long:
        message = (
            f"`sequence` is null in {counted(len(too_long), 'record')} of more than {MAX_SEQUENCE:,} residues."
            " `length` and `md5` are those of the whole sequence."
        )
        yield file.warning(message, too_long[0], code="sequence_too_long", count=len(too_long), limit=MAX_SEQUENCE)
    if empty:
        message = f"no residues follow {counted(len(empty), 'header')}. If the file is cut short, get it again."
        yield file.warning(message, empty[0], code="empty_sequence", count=len(empty))
