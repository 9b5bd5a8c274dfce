import json
import shutil
from pathlib import Path

import pytest

import biotope

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def example_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "an [example] é"
    for name in (".biotope", "data", "mappings", "schemas"):
        shutil.copytree(ROOT / name, folder / name)
    biotope.build(folder).close()
    return folder


@pytest.fixture
def example(project, example_build):
    """The repository's own project, built."""
    shutil.copytree(example_build, project.root, dirs_exist_ok=True)
    return project


@pytest.fixture
def linked(project):
    """`linked(genes, terms, links)` builds genes, terms and `has` edges from lists of ids and of pairs."""

    def lines(rows):
        return "".join(json.dumps(row) + "\n" for row in rows)

    def build(genes, terms, links, *arguments):
        files = {
            "genes.jsonl": lines(row if isinstance(row, dict) else {"id": row, "name": "x"} for row in genes),
            "terms.jsonl": lines({"id": term} for term in terms),
            "links.jsonl": lines({"gene": gene, "term": term} for gene, term in links),
        }
        shutil.rmtree(project.root / ".biotope/datasets", ignore_errors=True)
        project.source(
            "lab",
            files,
            """
            entities:
              gene: {record_set: genes, id: id, properties: {name: name}}
              term: {record_set: terms, id: id}
            relations:
              has: {record_set: links, source: {entity: gene, field: gene}, target: {entity: term, field: term}}
            """,
        )
        project.build(*arguments)
        return project

    return build
