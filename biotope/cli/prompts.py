"""Ask the user questions."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import typer

from biotope.core.errors import UsageError

PURPOSE = "What should the graph answer?"
ENTITIES = "Its entities, such as: gene, disease"
RELATIONS = "Its relations, such as: gene causes disease"


_prompts_allowed = ContextVar("prompts_allowed", default=True)


@contextmanager
def no_prompts() -> Iterator[None]:
    """Make every question in the block a usage error, as `--json` promises."""
    token = _prompts_allowed.set(False)
    try:
        yield
    finally:
        _prompts_allowed.reset(token)


def is_interactive() -> bool:
    """Whether a command may ask a question that the user did not ask for."""
    return _prompts_allowed.get() and sys.stdin.isatty()


def require_prompts() -> None:
    if not _prompts_allowed.get():
        raise UsageError("--json asks no questions. Leave it out, or give the answers as flags.", code="no_answer")


def ask(question: str) -> str:
    require_prompts()
    return str(typer.prompt(question, default="", show_default=False, prompt_suffix="\n> ")).strip()


def ask_names(question: str) -> list[str]:
    return [name.strip() for name in ask(f"{question} (commas between them)").split(",") if name.strip()]
