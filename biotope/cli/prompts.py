"""Ask the user questions."""

from __future__ import annotations

import typer

PURPOSE = "What should the graph answer?"
ENTITIES = "Its entities, such as: gene, disease"
RELATIONS = "Its relations, such as: gene causes disease"


def ask(question: str) -> str:
    return str(typer.prompt(question, default="", show_default=False, prompt_suffix="\n> ")).strip()


def ask_names(question: str) -> list[str]:
    return [name.strip() for name in ask(f"{question} (commas between them)").split(",") if name.strip()]
