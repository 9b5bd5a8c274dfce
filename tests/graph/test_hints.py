"""What a new user types first, and is told."""


def test_a_value_in_place_of_an_id_names_its_node(example):
    assert example.run("explain", "TP53", "--json").json["id"] == "ensembl:ENSG00000141510"
    told = example.run("explain", "tumor protein p53", code=1).err
    assert "It is the name of the gene 'ensembl:ENSG00000141510'." in told


def test_a_query_with_double_quoted_text_or_in_cypher_gets_the_fix(example):
    assert "single quotes: 'TP53'" in example.run("query", 'FROM gene WHERE symbol = "TP53"', code=1).err
    assert "single quotes" not in example.run("query", "SELECT sym FROM gene", code=1).err
    assert "--target ladybug" in example.run("query", "MATCH (g:Gene) RETURN g", code=1).err
