"""A build deletes only what a build wrote."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from pipeline.faults.harness import contents, debris, genes

import biotope
from biotope.pipeline import publish

MINE = [
    "notes.txt",
    ".hidden/deep/er.txt",
    "config/ontology.ttl",
    "graph/nodes/mine.parquet",
    "graph/claims/mine.txt",
    "reports/conflicts_reviewed.csv",
    "biocypher-out/analysis.csv",
    "biocypher-out/nodes/mine.parquet",
    "previous/nodes/mine.txt",
]


@pytest.fixture(params=["swap", "two renames"])
def either_way(request, monkeypatch):
    if request.param != "swap":
        monkeypatch.setattr(publish, "exchange", lambda *_: False)


def users_files(lab):
    return sorted(name for name, data in contents(lab.root / "build").items() if data == b"mine")


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("has_list", [True, False], ids=["listed", "as 1.0 left it"])
def test_files_links_folders_and_modes_stay_and_stale_outputs_go(lab, has_list):
    build = lab.root / "build"
    lab.run("build", "--target", "csv,parquet,neo4j,neo4j:parquet,kgx,rdf")
    if not has_list:
        for newer in ("own_files.json", "data_read.json", "record.json", "croissant.json", "neo4j-constraints.cypher"):
            for path in build.rglob(newer):
                path.unlink()
    for name in MINE:
        lab.write(f"build/{name}", "mine")
    (build / "reports/empty").mkdir()
    (build / "graph/link").symlink_to("nowhere")
    for folder, mode in ((build, 0o700), (build / "reports", 0o750), (build / ".hidden", 0o500)):
        folder.chmod(mode)
    lab.build("--force")
    assert "Nothing changed" in lab.build().out
    assert users_files(lab) == sorted(MINE)
    assert (build / "reports/empty").is_dir() and (build / "graph/link").readlink() == Path("nowhere")
    assert [stat.S_IMODE((build / name).stat().st_mode) for name in ("", "reports", ".hidden")] == [0o700, 0o750, 0o500]
    assert sorted(path.name for path in (build / "biocypher-out").iterdir()) == [
        "analysis.csv", "build_metrics.json", "edges.jsonl", "nodes", "nodes.jsonl", "schema_info.yaml",
    ]  # fmt: skip
    assert len(list(build.glob("graph/claims/*.parquet"))) == 2
    assert debris(lab.root) == []


@pytest.mark.usefixtures("either_way")
def test_a_name_that_clashes_and_an_edited_output_are_set_aside(lab):
    lab.build()
    for name in ("biocypher-out/gene.csv", "biocypher-out/gene.kept.csv", "reports/orphans.csv"):
        lab.write(f"build/{name}", "mine")
    lab.write("build/biocypher-out/near.csv/inside.txt", "mine")
    lab.write("build/biocypher-out/nodes", "mine")
    assert "your version is now build/biocypher-out/gene.kept2.csv" in lab.run("build", "--target", "csv,parquet").err
    assert "g0" in lab.read("build/biocypher-out/gene.csv")
    assert "your version" not in lab.build().err
    assert users_files(lab) == [
        "biocypher-out/gene.kept.csv",
        "biocypher-out/gene.kept2.csv",
        "biocypher-out/near.kept.csv/inside.txt",
        "biocypher-out/nodes.kept",
        "reports/orphans.kept.csv",
    ]


@pytest.mark.usefixtures("either_way")
def test_files_saved_during_the_build_and_during_the_swap_stay(lab, monkeypatch):
    lab.build()
    lab.write("build/notes.txt", "a first version")
    exchange, saved = publish.exchange, []

    def save(name):
        saved.append(name)
        lab.write("saving", "mine").replace(lab.root / "build" / name)

    def exchanging(a, b):
        save(f"reports/late{len(saved)}.txt")
        return exchange(a, b)

    monkeypatch.setattr(publish, "exchange", exchanging)
    biotope.build(force=True, on_step=lambda _: saved or save("notes.txt")).close()
    assert len(saved) > 1 and users_files(lab) == saved


def test_an_output_of_1_0_that_was_edited_is_set_aside(lab):
    lab.run("build")
    (lab.root / "build/own_files.json").unlink()
    lab.write("build/reports/orphans.csv", "mine")
    lab.write("build/biocypher-out/nodes.jsonl", "mine")  # the name of another target's output
    lab.run("build")
    assert users_files(lab) == ["biocypher-out/nodes.jsonl", "reports/orphans.kept.csv"]


def test_a_copy_of_the_project_knows_its_outputs(lab, monkeypatch):
    lab.build()
    lab.root = shutil.copytree(lab.root, lab.root.with_name("copy"), copy_function=shutil.copy)
    monkeypatch.chdir(lab.root)
    lab.run("build")
    assert not [name for name in contents(lab.root / "build") if "kept" in name or name.endswith(".jsonl")]


def test_a_process_that_stands_in_the_build_folder_sees_the_new_build(lab, monkeypatch):
    lab.build()
    lab.write("data/lab/genes.csv", genes("new"))
    monkeypatch.chdir(lab.root / "build/biocypher-out")
    shell = os.open(".", os.O_RDONLY)
    lab.build()
    assert "new 0" in Path("nodes.jsonl").read_text()
    assert os.path.samestat(os.fstat(shell), Path().stat())
    os.close(shell)


def test_two_projects_with_one_out_do_not_mix(lab, tmp_path):
    other, out, refusals = shutil.copytree(lab.root, tmp_path / "other"), tmp_path / "out", []
    (other / "data/lab/genes.csv").write_text(genes("other"))

    def build_the_other(_):
        if not refusals:
            with pytest.raises(biotope.BiotopeError) as refusal:
                biotope.build(other, out=out)
            refusals.append(refusal.value.findings[0].code)

    biotope.build(out=out, on_step=build_the_other).close()
    assert refusals == ["build_dir_locked"]
    assert "other" not in (out / "biocypher-out/gene.csv").read_text()
    with biotope.build(other, out=out) as built:
        assert built.summary()["changes"] is None
    assert "old" not in (out / "biocypher-out/gene.csv").read_text()
