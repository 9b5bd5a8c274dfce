"""A build redoes only what changed, and gives what a fresh one would."""

import os
import random
from pathlib import Path

import duckdb
import pytest
from pipeline.faults.harness import MAPPING, genes, results
from random_project import buildable_project

import biotope
from biotope.core.files import remove
from biotope.core.project import Project

SEEDS = int(os.environ.get("BIOTOPE_TEST_SEEDS", "2"))


def steps(**options):
    """The names of the steps that ran, and the sources whose files they read."""
    with biotope.build(**options) as built:
        return [step.name for step in built.steps], {
            path.name for path in Path("data").iterdir() if any(str(path.resolve()) in step.sql for step in built.steps)
        }


@pytest.fixture
def two_sources(lab):
    lab.source("rival", {"genes.csv": genes("other")}, MAPPING)
    lab.write("schemas/test_priorities.properties", "Gene = lab, rival")
    lab.build()
    return lab


def test_only_what_changed_is_done_again(two_sources):
    project, jsonl = two_sources, {"targets": ["jsonl"]}
    assert steps(**jsonl)[0] == []

    project.write("data/lab/genes.csv", genes("new"))
    _, read = steps(**jsonl)
    assert read == {"lab"}
    assert project.nodes()["g0"][1] == {"name": "new 0"}

    project.write("schemas/test_priorities.properties", "Gene = rival, lab")
    names, read = steps(**jsonl)
    assert "store_gene" in names and not read
    assert project.nodes()["g0"][1] == {"name": "other 0"}

    names, _ = steps(targets=["csv"])
    assert names and not [name for name in names if name.startswith(("records", "claims", "store_", "report"))]
    assert not (project.root / "build/biocypher-out/nodes.jsonl").exists()

    _, read = steps(**jsonl, force=True)
    assert read == {"lab", "rival"}


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(lab):
    lab.build()
    before = (lab.root / "data/lab/genes.csv").stat()
    os.utime(lab.write("data/lab/genes.csv", genes("new")), ns=(before.st_atime_ns, before.st_mtime_ns))
    lab.build()
    assert lab.nodes()["g0"][1] == {"name": "new 0"}


def edit_data(dice, root, options):
    path = dice.choice(sorted(root.glob("data/*/*.csv")))
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(dice.sample(rows, max(1, len(rows) - 1))).replace("v0", "v1", 1))


def edit_mapping(dice, root, options):
    path = dice.choice(sorted(root.glob("mappings/*.yaml")))
    text = path.read_text()
    path.write_text(dice.choice(["\n\n" + text, text.replace('"record_set"', '"where": "$row > 1", "record_set"', 1)]))


def reorder_mappings(dice, root, options):
    path = dice.choice(sorted(root.glob("mappings/*.yaml")))
    path.rename(path.with_name(dice.choice("az") + path.name))
    remove(root / "alignment.yaml")


def edit_priorities(dice, root, options):
    path = root / "schemas/random_priorities.properties"
    entries = [line.split(" = ") for line in path.read_text().splitlines()] if path.exists() else []
    path.write_text("".join(f"{name} = {', '.join(order.split(', ')[::-1])}\n" for name, order in entries))


def remove_rules(dice, root, options):
    dice.choice(sorted(root.glob("schemas/*.properties"))).write_text("")


def change_targets(dice, root, options):
    options["targets"] = dice.sample(["csv", "jsonl", "graphml"], dice.randint(1, 2))


def change_flags(dice, root, options):
    options["orphans"] = dice.choice([name for name in ("drop", "keep", "stub") if name != options["orphans"]])


def delete_output(dice, root, options):
    remove(dice.choice(sorted(root.glob("build/**/*"))))


EDITS = [
    edit_data,
    edit_mapping,
    reorder_mappings,
    edit_priorities,
    remove_rules,
    change_targets,
    change_flags,
    delete_output,
]


def stored(folder):
    """The catalog, and the rows of every table but the claims."""
    tables = [path for path in sorted(folder.rglob("*.parquet")) if path.parent.name != "claims"]
    rows = {path.relative_to(folder): duckdb.read_parquet(str(path)).fetchall() for path in tables}
    return (folder / "graph.json").read_text(), rows


def outcome(root, **options):
    try:
        with biotope.build(root, threads=1, **options) as built:
            folder = f"{Project(root).shown(built.build_dir)}/reports/"
            warnings = [str(each).replace(folder, "") for each in built.warnings if each.code != "ids_changed"]
            return results(built.build_dir), warnings, stored(built.build_dir / "graph")
    except biotope.BiotopeError as error:
        return error.findings


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_edits_give_what_a_forced_build_gives(tmp_path, seed):
    choices = (buildable_project(f"{seed}/{n}") for n in range(5))
    made = min(choices, key=lambda each: sum(len(mapping.slots) for mapping in each.mappings))  # the quickest to build
    dice, root = random.Random(seed), tmp_path / "project"
    made.write(root)
    options = {**made.options, "on_conflict": "warn", "targets": ["jsonl"]}
    outcome(root, **options)
    for turn in range(4):
        edit = EDITS[(4 * seed + turn) % len(EDITS)]
        for each in (edit, *dice.sample(EDITS, dice.choice([0, 0, 1]))):
            each(dice, root, options)
        assert outcome(root, **options) == outcome(root, **options, force=True, out=tmp_path / "forced"), edit.__name__


TABLES = {
    "genes": "id,symbol,name,taxon\ng1,A,alpha,t1\ng2,B,beta,t1\ng3,C,gamma,t9\ng4,D,test,t1\n",
    "more_genes": "id,symbol,name\nm1,A,first\nm2,X,second\n",
    "taxa": "id,name\nt1,human\nt1,man\n",
    "terms": "id,name,parent\nd1,pain,d2\nd1,ache,d2\nd2,sign,d3\nd3,root,\n",
    "xrefs": "a,b\nd1,x1\n",
    "things": "id,kind\nc1,Drug\nc2,Food\n",
    "causes": "gene,term,score\ng1,x1,1\nm1,d1,2\ng2,m2,3\ng2,x2,4\ng4,d2,5\n",
}
SLOTS = {
    "genes": "entities: {gene: {record_set: genes, id: id,"
    " properties: {symbol: symbol, name: name, organism: {field: taxon, entity: organism}}}}",
    "more_genes": "entities: {gene: {record_set: more_genes, id: id, properties: [symbol, name]}}",
    "taxa": "entities: {organism: {record_set: taxa, id: id, properties: [name]}}",
    "terms": "entities: {term: {record_set: terms, id: id, properties: [name]}}\nrelations: {is_a: {record_set: terms,"
    " source: {entity: term, field: id}, target: {entity: term, field: parent}}}",
    "xrefs": "links: {xref: {entity: term, record_set: xrefs, a: a, b: b}}",
    "things": "entities: {thing: {record_set: things, id: id, label: kind}}",
    "causes": "relations: {causes: {record_set: causes, source: {entity: gene, field: gene},"
    " target: {entity: term, field: term}, properties: [score], key: []}}",
}
LABELS = {"gene", "gene_organism", "organism", "term", "is_a", "thing", "drug", "food", "causes"}
THINGS = {"thing", "drug", "food"}
GENES = {"gene", "gene_organism", "causes"}


@pytest.fixture
def many_labels(project):
    for name, table in TABLES.items():
        project.source(name, {f"{name}.csv": table}, SLOTS[name])
    project.write("schemas/genes_keys.properties", "Gene.key_symbol = symbol")
    project.write("schemas/derived.yaml", "ancestor: {closure: [is_a]}")
    project.write("schemas/curation.yaml", "- {node: d2, set: {name: symptom}, reason: a typo}")
    return project


def merged_after(project, source, old, new, **options):
    """Edit a source, check that the build equals a forced one, and return the labels that it merged."""
    path, names = f"data/{source}/{source}.csv", []
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new))
    after = outcome(project.root, on_step=names.append, **options)
    assert isinstance(after, tuple), after
    assert after == outcome(project.root, force=True, out=project.root / "forced", **options)
    merged = {label for label in LABELS if f"store_{label}" in names}
    assert {label for label in LABELS if f"export_csv_{label}_csv" in names} <= merged
    return merged


def test_only_the_labels_that_a_source_touches_are_merged_again(many_labels):
    outcome(many_labels.root)
    assert merged_after(many_labels, "things", "c2", "c3") == THINGS
    assert merged_after(many_labels, "taxa", "t1,man", "t9,mouse") == {"organism", "gene", "gene_organism"}
    assert merged_after(many_labels, "more_genes", "m2,X", "m2,B") == GENES  # an orphan's end follows m2


@pytest.mark.slow
@pytest.mark.parametrize("orphans", ["drop", "keep", "stub"])
def test_links_drops_and_stubs_reach_the_labels_that_they_change(many_labels, orphans):
    project = many_labels
    outcome(project.root, orphans=orphans)
    assert not merged_after(project, "xrefs", "d1,x1", "d1,x2", orphans=orphans) & THINGS
    assert not merged_after(project, "causes", "x1", "c1", orphans=orphans) & THINGS  # no longer a stub of `term`
    assert "causes" in merged_after(project, "things", "c1", "c7", orphans=orphans) or orphans != "stub"
    project.write("schemas/curation.yaml", "- {drop: g4, reason: test data}\n- {same: [c2, c7], reason: one}")
    merged_after(project, "things", "Drug", "Food", orphans=orphans)
    assert "organism" not in merged_after(project, "more_genes", "m1,A", "m1,D", orphans=orphans)
