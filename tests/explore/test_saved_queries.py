import pytest

import biotope

QUERY = """
    -- Genes by symbol, which cost $5.
    -- $symbol: a symbol
    -- $most = 1
    SELECT id, 'é $symbol' AS text FROM gene WHERE symbol = $Symbol OR id = $symbol ORDER BY id LIMIT $most;
    """


def test_parameters_are_values_and_never_sql(project):
    genes = "entities:\n  gene: {record_set: t, id: id, properties: [symbol]}"
    project.source("a", {"t.csv": "id,symbol\ng1,it's\ng2,it's\n"}, genes)
    project.build()
    project.write("queries/genes.sql", QUERY)
    for name in ("genes", "queries/genes.sql"):
        assert project.run("query", name, "--param", "symbol=it's", "--json").json == [
            {"id": "g1", "text": "é $symbol"}
        ]
    assert len(project.run("query", "genes", "--param", "symbol=it's", "--param", "most=5", "--json").json) == 2
    assert project.run("query", "genes", "--param", "symbol=' OR TRUE --", "--json").json == []

    assert "queries/genes.sql: the query needs a value for $symbol" in project.run("query", "genes", code=2).err
    assert "Did you mean 'symbol'?" in project.run("query", "genes", "--param", "symbl=x", code=2).err
    assert "Did you mean 'genes'?" in project.run("query", "gens", code=1).err
    project.write("queries/genes.sql", QUERY.replace("$most =", "$mots ="))
    assert "queries/genes.sql:3" in project.run("query", "genes", code=2).err
    (project.root / "queries/outside.sql").symlink_to(project.write("../outside.sql", "SELECT 1"))
    assert "outside the project" in project.run("query", "outside", code=1).err

    with biotope.Graph() as graph:
        found = graph.query("SELECT id, $n + 1 AS n FROM gene WHERE id IN $ids", {"ids": ["g2", "g9"], "n": -1})
        assert found.to_pylist() == [{"id": "g2", "n": 0}]
        with pytest.raises(biotope.BiotopeError, match="takes text"):
            graph.query("SELECT $a", {"a": object()})
