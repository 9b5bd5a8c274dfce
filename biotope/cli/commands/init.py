"""`biotope init`: start a project."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.outcome import Outcome
from biotope.cli.prompts import ENTITIES, PURPOSE, RELATIONS, ask, ask_names, is_interactive
from biotope.core.errors import UsageError


def init(
    name: Annotated[str, typer.Argument(help="The new project's folder, or . for the current one.")] = ".",
    parent: Annotated[Path, typer.Option("--dir", "-d", help="Where to make that folder.")] = Path(),
    purpose: Annotated[str, typer.Option("--purpose", "-p", help="What the graph should answer.")] = "",
    no_prompt: Annotated[bool, typer.Option("--no-prompt", help="Do not ask for the purpose.")] = False,
    interactive: Annotated[bool, typer.Option("--interactive", help="Also ask for entities and relations.")] = False,
    no_git: Annotated[bool, typer.Option("--no-git", help="Do not start a git repository.")] = False,
    visible: Annotated[
        bool, typer.Option("--visible", help="Keep project.yaml at the root, not in .biotope/.")
    ] = False,
    agents_md: Annotated[bool, typer.Option("--agents-md", help="Write AGENTS.md, a guide for coding agents.")] = False,
) -> Outcome:
    """Start a project.

    \b
    Example:
      biotope init atlas --purpose "Which genes cause which diseases?"
    """
    from biotope.authoring.init import check_free, init_project
    from biotope.mapping.intent import IntentFile

    if interactive and no_prompt:
        raise UsageError(
            "give --interactive or --no-prompt, not both.",
            code="conflicting_flags",
            flags=["--interactive", "--no-prompt"],
        )
    root = (parent / name).resolve()
    check_free(root)
    if not purpose and (interactive or (is_interactive() and not no_prompt)):
        purpose = ask(f"{PURPOSE} (Enter to skip)")
    intent = IntentFile(
        name=root.name,
        purpose=purpose,
        required_entities=ask_names(ENTITIES) if interactive else [],
        required_relations=ask_names(RELATIONS) if interactive else [],
    )
    findings = init_project(root, intent, visible=visible, git=not no_git, agents_md=agents_md)
    enter = "" if root == Path.cwd() else f"cd {shlex.quote(str(parent / name))}, "
    summary = [
        f"Started the project {intent.name} in {root}",
        f"Next: {enter}put a dataset's files in data/NAME/, and run `biotope add data/NAME`.",
    ]
    return Outcome({"name": intent.name, "root": str(root), "purpose": purpose}, findings, summary=summary)
