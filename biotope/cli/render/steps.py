"""Print the steps of a build: their SQL for `--show-sql`, and their times for `--profile`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from biotope.cli.render.output import say, say_table

if TYPE_CHECKING:
    from biotope.engine.base import Step

_QUOTED = re.compile("(?:'[^']*')+" + '|"[^"]*"')  # a text or a name
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
_SHORTEST_LISTED = 0.005  # seconds


def sql_comment(text: str) -> str:
    """A comment of one line. A line break in a user's name would end it, and the rest would read as SQL."""
    return "-- " + " ".join(text.splitlines())


def say_sql(steps: Sequence[Step]) -> None:
    for step in steps:
        if step.about:
            say(sql_comment(step.about))
        say(f"{sql_comment(step.name)}\n{_with_escapes(step.sql)};\n")


def _with_escapes(sql: str) -> str:
    """The same SQL, with each control character in a text as DuckDB's escape, so that it prints as it runs."""

    def as_bytes(character: re.Match[str]) -> str:
        return "".join(f"\\x{byte:02x}" for byte in character[0].encode())

    def escaped_text(token: re.Match[str]) -> str:
        needs_escapes = token[0].startswith("'") and re.search(_CONTROL, token[0])
        return "E" + re.sub(rf"{_CONTROL}|\\", as_bytes, token[0]) if needs_escapes else token[0]

    return _QUOTED.sub(escaped_text, sql)


def step_json(step: Step, *, with_sql: bool) -> dict[str, Any]:
    entry = {"name": step.name, "about": step.about or None, "seconds": step.seconds}
    return entry | {"sql": step.sql} if with_sql else entry


def say_profile(steps: Sequence[Step], total: float) -> None:
    timed = [(step.name, step.seconds) for step in steps if step.seconds >= _SHORTEST_LISTED]
    in_steps = sum(step.seconds for step in steps)
    timed.append((f"{len(steps) - len(timed)} shorter steps", in_steps - sum(seconds for _, seconds in timed)))
    timed.append(("loading and planning", total - in_steps))
    rows = [(name, round(seconds * 1000), round(100 * seconds / total)) for name, seconds in timed]
    say_table(("step", "ms", "%"), rows)
