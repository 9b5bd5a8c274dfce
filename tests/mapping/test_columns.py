"""The columns of claims have the properties' names, whatever these are."""

import json

import duckdb

NAMES = ["symbol", "Symbol", "gene name", 'say "order"', "ID", "source", "_n", "_claim", "file_row_number", "rowid"]


def test_awkward_property_names_keep_their_own_values(project):
    properties = {name: {"value": f"of {name}"} for name in NAMES} | {
        "symbol": "id",
        "from": {"entity": "gene", "field": "id"},
    }
    slot = {"record_set": "genes", "id": "symbol", "properties": properties}
    project.source("lab", {"genes.csv": 'id,symbol\nB,"A\nx"\nB,B\n'}, f"entities: {json.dumps({'gene': slot})}")
    expected = {name: f"of {name}" for name in NAMES} | {"symbol": "B"}

    project.build()
    assert project.nodes() == {"A x": ("gene", expected), "B": ("gene", expected)}
    assert project.edges() == [("A x", "gene_from", "B", {}), ("B", "gene_from", "B", {})]
    explained = project.run("explain", "B", "--json").out
    assert [value for value in expected.values() if json.dumps(value) not in explained] == []
    assert json.dumps(expected) in project.run("map", "preview").out

    (table,) = (project.root / "build/graph/claims").glob("gene-from-genes-*.parquet")
    assert duckdb.read_parquet(str(table)).columns == [
        "id", "_file", "_row", "symbol", "Symbol_", "gene name", 'say "order"', "ID_", "source_", "property_n",
        "property_claim", "file_row_number_", "rowid_", "from",
    ]  # fmt: skip


def test_a_loop_variable_does_not_hide_a_field_whose_name_differs_in_case(project):
    properties = {
        "filtered": {"expr": "list_filter(ALT, lambda ref: ref <> REF)"},
        "listed": {"expr": "[ref || REF for ref in ALT]"},
        "members": {"expr": "list_transform([{'ref': REF}], lambda ref: ref.ref || REF)"},
    }
    slot = {"record_set": "calls", "id": "REF", "properties": properties}
    project.source(
        "lab", {"calls.jsonl": '{"REF": "A", "ALT": ["A", "T"]}\n'}, f"entities: {json.dumps({'call': slot})}"
    )
    project.build()
    assert project.nodes()["A"][1] == {"filtered": ["T"], "listed": ["AA", "TA"], "members": ["AA"]}
