def test_a_table_and_json_lines_give_the_same_rows(data):
    data.write("t.tsv", "id\tname\tcategory\txref\tsize\tsubsets\na\tx|y\tb:Gene|b:Thing\t1\t2\tp|q\nb\tz\tb:Gene\n")
    data.write(
        "j.jsonl",
        '{"id": "a", "name": "x|y", "category": ["b:Gene", "b:Thing"], "xref": "1", "size": 2, "subsets": ["p", "q"]}\n'
        '{"id": "b", "name": "z", "category": ["b:Gene"], "subsets": []}\n',
    )
    data.add("--format", "kgx", "--option", "lists=subsets")
    first = {
        "id": "a",
        "name": "x|y",
        "category": ["b:Gene", "b:Thing"],
        "xref": ["1"],
        "size": 2,
        "subsets": ["p", "q"],
    }
    assert (
        data.rows()
        == data.rows("j")
        == [first, dict.fromkeys(first) | {"id": "b", "name": "z", "category": ["b:Gene"]}]
    )


def test_another_table_is_refused(data):
    data.write("t.tsv", "gene\tname\na\tb\n")
    assert "not KGX" in data.add("--format", "kgx", code=1).text


def test_public_files(data, shared):
    for path in (shared / "corpus/formats/kgx").iterdir():
        data.write(path.name, path.read_bytes())
    data.add("--format", "kgx")
    nodes, edges = data.rows("graph_nodes"), data.rows("graph_edges")
    assert (len(nodes), len(edges), sum(node["taxon"] is None for node in nodes) >= 344) == (534, 539, True)
    assert (nodes[0]["category"], edges[0]["aggregator_knowledge_source"]) == (["biolink:Gene"], ["string", "biogrid"])
