"""The examples in the docs run, and print what the docs show.

Each page runs in an empty folder; the README runs in a copy of the example project. A block opened with
```LANG title="path" is written to that path. In a ```console block, each `$ ` line is run, and must succeed unless it
ends in `# fails`. Every other line must occur in its output, where `...` stands for anything.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from biotope.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def folded(text):
    return " ".join(text.split())


def run(command, folder, state):
    """Returns the output, and the folder in which the command ended."""
    programs = os.environ.get("BIOTOPE_TEST_BIN", str(Path(sys.executable).parent))
    environment = {**os.environ, "PATH": programs + os.pathsep + os.environ["PATH"], "STATE": str(state)}
    script = f"trap 'pwd > \"$STATE\"' EXIT; set -o pipefail\n{command}"
    done = subprocess.run(
        ["bash", "-c", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert "Traceback" not in output, output
    assert bool(done.returncode) == command.endswith("# fails"), f"$ {command}\n{output}"
    return output, Path(state.read_text().rstrip("\n"))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[] if page.stem in ("README", "tutorial") else [pytest.mark.slow])
        for page in PAGES
        if "```console" in page.read_text()
    ],
)
def test_the_examples_print_what_the_page_shows(page, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    for name in (".biotope", "data", "mappings", "schemas") if page.parent == ROOT else ():
        shutil.copytree(ROOT / name, folder / name)
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            (folder / title).parent.mkdir(parents=True, exist_ok=True)
            (folder / title).write_text(body)
        for command, shown in COMMAND.findall(body) if language == "console" else ():
            output, folder = run(command, folder, tmp_path / "state")
            for line in shown.splitlines():
                pattern = ".*".join(re.escape(folded(part)) for part in line.split("..."))
                assert re.search(pattern, folded(output)), f"$ {command}\nlacks: {line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def commands(command, *words):
    yield words
    for name, below in getattr(command, "commands", {}).items():
        if not below.hidden:
            yield from commands(below, *words, name)


def test_the_cli_reference_is_generated_from_help_with_an_example_for_each_command(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = "# Commands\n\nGenerated from `--help` by `make docs`. Exit codes: 0 done, 1 refused or failed, 2 usage.\n"
    for words in commands(app.command):
        shown = project.run(*words, "--help").out
        assert "Example" in shown, words
        text += f"\n## {' '.join(('biotope', *words))}\n\n```text\n{shown}```\n"
    reference = ROOT / "docs" / "cli.md"
    if os.environ.get("BIOTOPE_WRITE_DOCS"):
        reference.write_text(text)
    assert reference.read_text() == text, "run `make docs`"
