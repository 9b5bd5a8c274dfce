"""Targets that installed packages add."""

import sys

import pytest

PLUGIN = """
import biotope


class Sif(biotope.Target):
    variants = ("", "crash")

    def write(self, job):
        if job.variant == "crash":
            raise KeyError("oops")
        print("chatter")
        job.warn("SIF holds no properties.", code="properties_left_out")
        job.lines("graph.sif", [f"SELECT concat_ws(' ', source, 'to', target) FROM {job.table(e)}" for e in job.edges])
"""
ENTRY_POINTS = "[biotope.targets]\nsif = biotope_sif:Sif\nbroken = biotope_sif:Absent\ncsv = biotope_sif:Sif\n"


def install(folder):
    """Lay a package of one file out as pip does."""
    metadata = folder / "biotope_sif-1.2.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: biotope-sif\nVersion: 1.2\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    (folder / "biotope_sif.py").write_text(PLUGIN)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    install(tmp_path / "site-packages")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    yield
    sys.modules.pop("biotope_sif", None)


def test_a_plug_in_of_one_file_is_a_target_and_its_faults_name_its_package(farm, installed):
    farm.run("build")
    assert "biotope_sif" not in sys.modules
    built = farm.run("build", "--target", "sif", "--target", "csv", "--json").json
    graph = "ann to lot:1\nann to lot:1\nbo to lot:2\n"
    assert (farm.out / "graph.sif").read_text() == graph
    assert (farm.out / "seed_lot.csv").exists()
    assert ("properties_left_out", {"target": "sif"}) in [(each["code"], each["facts"]) for each in built["findings"]]

    assert "Did you mean 'sif'?" in farm.run("build", "--target", "siff", code=2).err
    for name in ("sif:crash", "broken"):
        (error,) = farm.run("build", "--target", name, "--json", code=1).json["findings"]
        assert (error["code"], error["facts"]["package"]) == ("broken_plugin", "biotope-sif 1.2")
    assert (farm.out / "graph.sif").read_text() == graph


def test_a_project_cannot_add_a_target(farm):
    install(farm.root)
    assert "unknown target 'sif'" in farm.run("build", "--target", "sif", code=2).err
