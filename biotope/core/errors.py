"""What is wrong with a user's input, and where."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

UNCODED = "other"  # the code of a warning that release 1.0 stored, or of an error that a plug-in raised without one


@dataclass(frozen=True)
class Place:
    """A spot in one of the user's files. `file` is relative to the project; `path` is a key such as `entities.gene`."""

    file: str = ""
    line: int | None = None
    path: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Finding:
    """One error or warning. The message gives the cause, then the fix.

    `code` names the kind of fault, such as `unknown_field`, and is the same in every release. `facts` holds what the
    message tells (names, counts, examples) as JSON values, so that a program need not parse the message.
    """

    message: str
    place: Place = Place()
    severity: Literal["error", "warning"] = "error"
    code: str = UNCODED
    facts: dict[str, Any] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return ": ".join(part for part in (str(self.place), self.place.path, self.message) if part)


def finding_json(finding: Finding) -> dict[str, Any]:
    place = finding.place
    return {
        "severity": finding.severity,
        "code": finding.code,
        "path": place.path,
        "message": finding.message,
        "file": place.file or None,
        "line": place.line,
        "facts": finding.facts,
    }


class BiotopeError(Exception):
    """A refusal or failure that the user can fix. It carries every finding of the phase that stopped."""

    def __init__(
        self, problem: str | Iterable[Finding], place: Place | None = None, *, code: str = UNCODED, **facts: Any
    ) -> None:
        self.findings = (
            [Finding(problem, place or Place(), "error", code, facts)] if isinstance(problem, str) else list(problem)
        )
        super().__init__("\n".join(str(finding) for finding in self.findings if finding.severity == "error"))


class UsageError(BiotopeError):
    """An argument names something that does not exist or cannot be combined."""


class Findings:
    """Gathers the errors and warnings of one phase, each once, so that they are reported together."""

    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self._findings = dict.fromkeys(findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def error(self, message: str, place: Place | None = None, *, code: str = UNCODED, **facts: Any) -> None:
        self.extend([Finding(message, place or Place(), "error", code, facts)])

    def warn(self, message: str, place: Place | None = None, *, code: str = UNCODED, **facts: Any) -> None:
        self.extend([Finding(message, place or Place(), "warning", code, facts)])

    def extend(self, findings: Iterable[Finding]) -> None:
        self._findings.update(dict.fromkeys(findings))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == "warning"]

    @contextmanager
    def catching(self, place: Place | None = None) -> Iterator[None]:
        """Record a BiotopeError from the block and go on. Findings that name no file get `place`."""
        try:
            yield
        except BiotopeError as error:
            self.extend(
                finding if finding.place.file or not place else replace(finding, place=place)
                for finding in error.findings
            )

    def stop_on_errors(self) -> None:
        if self.errors:
            raise BiotopeError(self)


def nearest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in known}
    if close := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    choices = list(by_folded.values())
    if not choices:
        return "There are none."
    return f"Known: {', '.join(choices[:12])}{', ...' if len(choices) > 12 else '.'}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def abridged(items: Sequence[str], most: int) -> str:
    """The first items of a list, for a message: `a, b and 3 more`."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
