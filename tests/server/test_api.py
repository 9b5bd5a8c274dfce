"""The JSON API, over a real socket."""

import csv
import io
import json
import random
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx
import pytest
from serving import Client, serving

import biotope
from biotope.server import user_sql

GENES = """
    id,symbol,name,synonyms
    HGNC:1,MYC,MYC proto-oncogene,c-Myc|bHLHe39
    HGNC:2,MYCN,=1+1,MYC2
    HGNC:3,TP53,tumor protein p53,p53
    HGNC:4,LONE,,
    """
MAPPING = """
    entities:
      gene:
        record_set: genes
        id: id
        properties: {symbol: symbol, name: name, synonyms: {expr: "split(synonyms, '|')"}}
      disease: {record_set: diseases, id: id, properties: {DESCRIPTION: text}}
    relations:
      causes:
        record_set: links
        source: {entity: gene, field: gene}
        target: {entity: disease, field: disease}
        properties: {score: score}
    """


def build_lab(project):
    files = {
        "genes.csv": GENES,
        "diseases.csv": "id,text\nD:1,Mycobacteriosis\nD:2,Li-Fraumeni syndrome\nD:3,Sjögren syndrome\n",
        "links.csv": "gene,disease,score\nHGNC:3,D:1,1\nHGNC:3,D:2,2\nHGNC:3,D:3,3\nHGNC:1,D:1,4\nHGNC:1,D:9,5\n",
    }
    project.source("lab", files, MAPPING)
    old = "entities:\n  gene: {record_set: t, id: id, properties: {symbol: symbol, name: name}}"
    project.source("old", {"t.csv": "id,symbol,name\nold:7157,TP53,cellular antigen\n"}, old)
    project.write("schemas/old_keys.properties", "Gene.key_symbol = symbol\n")
    project.write("schemas/prefixes.yaml", "- {prefix: HGNC, uri_prefix: 'https://example.org/hgnc/'}\n")
    project.write(
        "queries/by_symbol.sql", "-- A gene.\n-- $symbol = MYCN\nSELECT name FROM gene WHERE symbol = $symbol;"
    )
    project.build()


@pytest.fixture
def lab(project):
    build_lab(project)
    with serving(project.root / "build") as client:
        yield client


def ids(answer):
    return [each["id"] for each in answer["results"]]


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def test_search_pages_and_tables(lab, project):
    before = {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}
    assert ids(lab.ask("search", q=" myc ")) == ["HGNC:1", "HGNC:2", "D:1"]
    for text in ("OLD:7157", "7157", "p53", "cellular antigen", "prot tumor", "https://example.org/hgnc/3"):
        assert ids(lab.ask("search", q=text))[0] == "HGNC:3", text
    assert [(hit["name"], hit["exact"]) for hit in lab.ask("search", q="sjogren")["results"]] == [
        ("Sjögren syndrome", False)
    ]
    assert ids(lab.ask("search", q="myc", label="disease")) == ["D:1"]
    assert lab.ask("search", q="syndrome", limit=1)["more"]
    assert [ids(lab.ask("search", q=text)) for text in ("", "%", "'", "\\(", "\0", "raumeni")] == [[]] * 6
    assert lab.ask("graph")["uris"] == {"HGNC": "https://example.org/hgnc/"}

    assert lab.ask("node", id="old:7157") == project.run("explain", "old:7157", "--json").json
    edge = lab.ask("edge", source="old:7157", label="causes", target="D:2")
    assert edge == project.run("explain", "old:7157", "causes", "D:2", "--json").json
    assert (
        lab.refusal("node", status=404, id="nope") == lab.refusal("neighbours", status=404, id="nope") == "unknown_node"
    )
    assert lab.refusal("neighbours", id="D:1", limit=-1) == "invalid_argument"

    page = lab.ask("neighbours", id="old:7157", offset=1, limit=1)
    assert (page["total"], ids(page), page["results"][0]["properties"]) == (3, ["D:1"], {"score": 1})
    assert ids(lab.ask("neighbours", id="HGNC:3", q="SYNDROME")) == ["D:2", "D:3"]
    assert ids(lab.ask("neighbours", id="D:1", direction="in")) == ["HGNC:1", "HGNC:3"]
    assert lab.ask("path", source="HGNC:1", target="HGNC:4")["steps"] is None

    boxes = lab.ask("picture", {"id": "HGNC:1", "expansions": [{"id": "D:1"}]})["boxes"]
    assert [box["lines"] for box in boxes if "node" in box["kind"]] == [["MYC"], ["Mycobacteriosis"], ["TP53"]]
    assert [row["target"] for row in lab.ask("problems", name="orphans", q="d:9")["results"]] == ["D:9"]
    assert lab.ask("problems", name="conflicts", q="nothing")["total"] == 0
    assert rows(lab.ask("problems.csv", name="conflicts")) == rows(project.read("build/reports/conflicts.csv"))

    project.write("../list.txt", "tp53\nnone\n")
    by_command = project.run("resolve", "../list.txt", "--json").json
    assert lab.ask("resolve", {"text": "tp53\nnone"}) | {"findings": []} == by_command
    assert rows(lab.ask("nodes.csv", {"ids": ["HGNC:2"]}))[1][:4] == ["HGNC:2", "gene", "MYCN", "'=1+1"]
    assert before == {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}


def test_only_its_own_pages_are_answered(lab):
    foreign = [{"Host": "other.invalid"}, {"Host": "localhost.other.invalid"}, {"Origin": "http://other.invalid"}]
    foreign += [{"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "cross-site"}]
    assert [lab.request("/api/graph", headers=headers)[0] for headers in foreign] == [403] * 6
    assert lab.request("/", headers={"Sec-Fetch-Site": "cross-site"})[0] == 200  # a link in a mail
    assert lab.request("/api/graph", headers={"Host": "localhost:9", "Origin": "http://localhost:9"})[0] == 200
    assert [lab.request(path)[0] for path in ("/docs", "/redoc", "/api/nothing")] == [404] * 3
    assert {"/api/search", "/api/node", "/api/neighbours"} <= set(json.loads(lab.request("/openapi.json")[2])["paths"])


@pytest.mark.slow
def test_sql_is_confined_and_limited(lab, project, monkeypatch):
    assert [(each["name"], each["description"]) for each in lab.ask("queries")["results"]] == [("by_symbol", "A gene.")]
    assert lab.ask("query", {"sql": "by_symbol", "parameters": {"symbol": "TP53"}})["rows"] == [["tumor protein p53"]]
    assert lab.ask("query.csv", {"sql": "by_symbol"}) == "name\n'=1+1\n"
    assert lab.refusal("query", {"sql": "FROM read_csv('data/lab/genes.csv')"}) == "query_not_read_only"
    many = lab.ask("query", {"sql": "FROM range(2000000)"})
    assert (len(many["rows"]), many["more"]) == (1000, True)
    assert lab.refusal("query.csv", {"sql": "FROM range(2000000)"}) == "too_many_rows"
    assert lab.refusal("query", {"sql": "SELECT repeat('x', 2000000000)"}) == "out_of_memory"
    monkeypatch.setattr(user_sql, "MOST_SECONDS", 1)
    assert lab.refusal("query", {"sql": "SELECT sum(hash(range)) FROM range(1000000000000)"}) == "query_timed_out"


@pytest.mark.slow
def test_a_new_build_is_picked_up_under_load_and_never_mixed(lab, project):
    def client(_):
        seen = []
        while "Second" not in seen:
            page = lab.ask("neighbours", id="HGNC:3")
            seen.append(page["node"]["name"])
            assert (seen[-1], page["total"]) in (("TP53", 3), ("Second", 1))

    first = lab.request("/api/graph")[1]["X-Biotope-Build"]
    with ThreadPoolExecutor(3) as pool:
        clients = pool.map(client, range(3))
        project.write("data/lab/genes.csv", GENES.replace("TP53", "Second"))
        project.write("data/lab/links.csv", "gene,disease,score\nHGNC:3,D:1,1\n")
        project.build()
        list(clients)
    assert ids(lab.ask("search", q="second")) == ["HGNC:3"]
    assert lab.request("/api/graph")[1]["X-Biotope-Build"] != first


@pytest.mark.slow
def test_a_kept_index_serves_the_next_start_until_the_graph_changes(project, tmp_path):
    def search(text):
        with serving(project.root / "build", index_dir=tmp_path / "kept", memory_limit="200MB") as client:
            hits = ids(client.ask("search", q=text))
        (index,) = (tmp_path / "kept").iterdir()
        return hits, {path: path.stat().st_mtime_ns for path in index.iterdir()}

    build_lab(project)
    first = search("Sjögren")
    assert first[0] == ["D:3"]
    project.build()
    assert search("Sjögren") == first
    project.write("schemas/curation.yaml", "- {node: D:3, set: {DESCRIPTION: sicca}, reason: renamed}")
    project.build()
    assert search("sicca")[0] == ["D:3"]


def test_paths_are_as_short_as_those_of_networkx(project):
    pairs = [random.Random(number).sample(range(40), 2) for number in range(45)]
    project.source(
        "a",
        {"t.csv": "a,b\n" + "".join(f"n{a},n{b}\n" for a, b in pairs)},
        """
        entities:
          thing: [{record_set: t, id: a}, {record_set: t, id: b}]
        relations:
          near: {record_set: t, source: {entity: thing, field: a}, target: {entity: thing, field: b}}
        """,
    )
    project.build()
    with biotope.Graph() as graph, serving(project.root / "build") as client:
        whole = graph.to_networkx()
        start = f"n{pairs[0][0]}"
        distances = networkx.shortest_path_length(whole.to_undirected(), start)
        for end in list(whole)[::3]:
            steps = client.ask("path", source=start, target=end)["steps"]
            assert (None if steps is None else len(steps)) == distances.get(end)
            nodes = [start, *(step["id"] for step in steps or ())]
            for here, step in zip(nodes, steps or (), strict=False):
                assert whole.has_edge(*[here, step["id"]][:: 1 if step["direction"] == "out" else -1])
            assert steps is None or nodes[-1] == end


@pytest.mark.slow
def test_the_command_serves_a_graph_of_the_first_release_until_ctrl_c(project, tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).parents[1] / "stored/graph-1.zip").extractall(tmp_path / "old")
    (build_dir,) = {path.parent.parent for path in (tmp_path / "old").rglob("graph/graph.json")}
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = [sys.executable, "-m", "biotope", "serve", "--port", "0", "--build-dir", build_dir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = Client(int(server.stdout.readline().split(":")[2].split("/")[0]))
            label = client.ask("graph")["nodes"][0]["label"]
            node_id = client.ask("nodes", label=label)[0]["id"]
            assert ids(client.ask("search", q=node_id))[0] == client.ask("node", id=node_id)["id"] == node_id
            assert client.ask("overview")["diagram"]["boxes"]
            taken = project.run("serve", "--port", client.port, "--build-dir", build_dir, "--json", code=1)
            assert taken.json["findings"][0]["code"] == "port_in_use"
        finally:
            server.send_signal(signal.SIGINT)
    assert (server.returncode, list(scratch.iterdir())) == (0, [])
