import pytest
from pipeline.faults.harness import MAPPING, contents, genes


@pytest.fixture(scope="session")
def lab_files():
    """Filled by the first test, so that the data is described once."""
    return {}


@pytest.fixture
def lab(project, lab_files):
    """A project with one source, which has three genes, two edges and an orphan."""
    if not lab_files:
        project.source("lab", {"genes.csv": genes("old")}, MAPPING)
        lab_files.update(contents(project.root))
    for name, data in lab_files.items():
        project.write(name, data)
    return project


@pytest.fixture
def remap(lab):
    """Change a piece of the mapping as it first was."""
    first = lab.read("mappings/lab.mapping.yaml")

    def change(old, new):
        assert old in first
        lab.write("mappings/lab.mapping.yaml", first.replace(old, new).encode())

    return change
