"""examples/diseases, from its URLs to KGX and Neo4j. A local server has the public corpus's copies of its files."""

import csv
import gzip
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from export.readers import HERE, KgxOwn, Neo4jCsv, run
from public_data import copy_tree
from web_servers import site, start_site  # noqa: F401 - fixtures

import biotope

EXAMPLE = Path(__file__).parents[2] / "examples" / "diseases"
NODES = {"disease": 21_741, "phenotype": 19_034}
EDGES = {"subclass_of": 23_392, "has_phenotype": 234_581, "lacks_phenotype": 704, "has_ancestor": 195_395}


def serve_downloads(root, server, corpus):
    """Point every URL of the manifests at the server. Their checksums stay."""
    for path in root.glob(".biotope/datasets/data/*.jsonld"):
        manifest = json.loads(path.read_text())
        for download in manifest["biotope:downloads"]:
            name = download["name"]
            assert download["contentUrl"].endswith(f"/{name}")
            folder = corpus / ("real/hpo" if path.stem == "hpo" else "mondo")
            server.files[name] = gzip.decompress((folder / f"{name}.gz").read_bytes())
            download["contentUrl"] = f"{server.url}/{name}"
        path.write_text(json.dumps(manifest))


def tally(path, *columns):
    with path.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return Counter(tuple(row[column] for column in columns) for row in rows)


@pytest.mark.consumers
def test_the_example_is_fetched_built_strictly_and_accepted_by_kgx_and_neo4j(project, shared, site):  # noqa: F811
    python, _ = KgxOwn.require(), Neo4jCsv.require()
    for name in (".biotope/datasets", "mappings", "schemas"):
        copy_tree(EXAMPLE / name, project.root / name)
    serve_downloads(project.root, site, shared / "corpus")
    assert project.run("fetch").out.count("checksum verified") == 10
    assert "3,223 links refused" in project.run("build", "--strict", "--target", "kgx,neo4j").err

    with biotope.Graph(project.root) as graph:

        def column(sql):
            return graph.query(sql).column(0).to_pylist()

        assert {label: column(f"SELECT count(*) FROM {label}")[0] for label in NODES | EDGES} == NODES | EDGES
        assert column("SELECT count(*) FROM disease WHERE id LIKE 'MONDO:%'") == [21_515]
        ids = ("OMIM:154700", "orphanet:558", "DOID:14323", "SNOMEDCT:19346006")
        assert {graph.explain(each)["id"] for each in ids} == {"MONDO:0007947"}
        assert graph.explain("HP:0001275")["id"] == "HP:0001250"  # a retired id of "Seizure"
        assert "HP:0000707" in column("SELECT target FROM has_ancestor WHERE source = 'HP:0001250'")
        seeds = column("SELECT min(id) FROM disease GROUP BY split_part(id, ':', 1)")
        seeds += ["MONDO:0007947", *column("SELECT min(source) FROM lacks_phenotype")]

    out = project.root / "build/biocypher-out"
    assert tally(out / "kgx_edges.tsv", "predicate", "negated", "primary_knowledge_source") == {
        ("biolink:subclass_of", "", "infores:hpo"): EDGES["subclass_of"] + EDGES["has_ancestor"],
        ("biolink:has_phenotype", "", "infores:hpo"): EDGES["has_phenotype"],
        ("biolink:has_phenotype", "true", "infores:hpo"): EDGES["lacks_phenotype"],
    }
    assert len((out / "HasPhenotype-part000.csv").read_bytes().splitlines()) == EDGES["has_phenotype"]

    # The consumers would take minutes over the whole graph, so they get a part with every label and prefix.
    project.write("seeds.txt", "\n".join(seeds))
    cut = ("--seeds", "seeds.txt", "--hops", "1", "--out", "part", "--json")
    written, part = project.run("export", "--target", "kgx", "--target", "neo4j", *cut).json, project.root / "part"
    run(python, HERE / "kgx_reader.py", "validate", "-i", "tsv", part / "kgx_nodes.tsv", part / "kgx_edges.tsv")
    imported = Counter(labels[0] for labels, _, _ in Neo4jCsv(None).read(part))
    types = ("Disease", "PhenotypicFeature", "SubclassOf", "HasPhenotype", "LacksPhenotype", "HasAncestor")
    counts = written["nodes"] | written["edges"]
    assert imported == {name: counts[label] for name, label in zip(types, NODES | EDGES, strict=True)}

    (model,) = Path(python).parents[1].glob("lib/*/site-packages/biolink_model/schema/biolink_model.yaml")
    shutil.copyfile(model, project.root / "schemas/biolink-model.yaml")
    assert biotope.check(project.root)["findings"] == []
