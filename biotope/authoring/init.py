"""Start a project."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from biotope.authoring.json_schema import MODELS, schema_path, write_schema
from biotope.core.errors import BiotopeError, Finding, Place
from biotope.core.files import write_text
from biotope.core.project import HIDDEN, Project
from biotope.core.yamlfile import yaml_text
from biotope.mapping.intent import IntentFile

# Anchored at the root, or `data/` would also hide the manifests in `.biotope/datasets/data/`.
_IGNORED = (
    "/data/", "/build/", "/.build.*/", f"/{HIDDEN}/.lock", f"/{HIDDEN}/tmp/", f"/{HIDDEN}/jobs/",
    f"/{HIDDEN}/tables.duckdb", f"/{HIDDEN}/tables.duckdb.wal",
)  # fmt: skip

_AGENTS = """\
# Working on this biotope project

biotope builds a knowledge graph from the files in `data/`, as the mappings in `mappings/` say.

| Step | Command |
|---|---|
| Read what the graph is for | `biotope map --show` |
| Describe data | `biotope add data/NAME` |
| Declare what the graph must have | `biotope map --entity NAME --relation NAME` |
| See fields, types and sample rows | `biotope map inspect data/NAME --json` |
| Start a mapping, then fill it in | `biotope map scaffold data/NAME` |
| Try the mappings | `biotope map preview --json` |
| Set aside a relation that has no data | `biotope map defer-relation MAPPING RELATION` |
| Build, and look at the result | `biotope build`, `biotope view`, `biotope explain ID` |

- The grammar of mappings is in `schemas/mapping.schema.json`.
- The purpose, the entities and the relations are the owner's choice. Ask before you change them.
- Choose ids from what `map inspect` measures, and give each kind of thing the same id in every mapping.
- Never edit `data/` or `build/`. Fix the mapping, and build again.
"""


def check_free(root: Path) -> None:
    """Raise unless a project can be started at `root`."""
    if root.exists() and not root.is_dir():
        raise BiotopeError(f"{root} is a file. Choose another name.", code="file_exists", file=str(root))
    if Project(root).intent_file.is_file():
        raise BiotopeError(
            f"{root} is a biotope project already. `biotope map` changes its purpose and its names.",
            code="project_exists",
            folder=str(root),
        )


def init_project(root: Path, intent: IntentFile, *, visible: bool, git: bool, agents_md: bool) -> list[Finding]:
    """Start a project in `root`, and return any warnings. Files that are there stay, but `.gitignore` gains lines."""
    check_free(root)
    root.mkdir(parents=True, exist_ok=True)
    project = Project(root.resolve())
    intent_file = project.root / "project.yaml" if visible else project.intent_file
    written = [*(schema_path(project, name) for name in MODELS), project.root / ".gitignore", intent_file]
    with project.lock():
        for folder in (project.datasets, project.root / "data", project.root / "mappings"):
            folder.mkdir(exist_ok=True)
        write_schema(project)
        _ignore(project.permit(project.root / ".gitignore"))
        if agents_md and not (guide := project.root / "AGENTS.md").exists():
            write_text(guide, _AGENTS)
            written.append(guide)
        write_text(intent_file, yaml_text(intent.model_dump()))  # last, so that an init that was killed can run again
    return _start_repository(project, written) if git and shutil.which("git") else []


def _ignore(path: Path) -> None:
    present = path.read_bytes() if path.is_file() else b""
    if missing := [line for line in map(str.encode, _IGNORED) if line not in present.splitlines()]:
        with path.open("ab") as file:
            file.write(
                b"\n" * bool(present) + b"\n".join([b"# biotope: data, and what is made from it", *missing, b""])
            )


def _start_repository(project: Project, files: list[Path]) -> list[Finding]:
    """Make a git repository with a first commit. Inside an existing repository, do nothing."""

    def git(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["git", *arguments], cwd=project.root, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
        )

    if git("rev-parse", "--git-dir").returncode == 0:
        return []
    steps: list[list[str | Path]] = [["init"], ["add", "--", *files], ["commit", "-m", "Start a biotope project"]]
    for step in steps:
        if (done := git(*step)).returncode:
            cause = done.stderr.strip().partition("\n")[0].rstrip(".")
            message = f"`git {step[0]}` failed: {cause}. biotope works without it."
            return [Finding(message, Place(), "warning", code="git_failed", facts={"cause": cause})]
    return []
