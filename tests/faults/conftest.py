import pytest
from faults.harness import MAPPING, genes


@pytest.fixture
def lab(project):
    """A project with one source, which has three genes, two edges and an orphan."""
    project.source("lab", {"genes.csv": genes("old")}, MAPPING)
    return project


@pytest.fixture
def remap(lab):
    """Change a piece of the mapping as it first was."""
    first = lab.read("mappings/lab.mapping.yaml")

    def change(old, new):
        assert old in first
        lab.write("mappings/lab.mapping.yaml", first.replace(old, new).encode())

    return change
