"""A query that is cut into partitions gives the rows that DuckDB gives for it whole."""

import pytest

from biotope.engine.base import EngineError

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark")]

TABLES = {
    "gene": """
        SELECT n AS _n, nullif('g' || n % 17, 'g3') AS id, CAST(n % 5 AS INTEGER) AS taxon, n / 4 AS score,
            ['x', 'y' || n % 3] AS tags, {'id': n % 2} AS gene, n % 7 AS "É.a ""b", n % 2 AS "é.a ""b"
        FROM range(40) AS t(n)""",
    "link": "SELECT n AS _n, nullif('g' || n % 23, 'g5') AS id, 'g' || n * 7 % 19 AS target FROM range(50) AS t(n)",
    "taxon": "SELECT n + 2 AS taxon, 'name' || n AS name FROM range(6) AS t(n)",
    "nothing": "SELECT 'g1' AS id, 1 AS x LIMIT 0",
}
SPLIT = [
    "SELECT levenshtein(id, 'g1'), ln(score + 1), unnest(tags), * EXCLUDE (tags) FROM gene WHERE taxon > 0",
    "SELECT COLUMNS('^t') FROM gene",
    # joins
    "SELECT * FROM gene JOIN link USING (id)",
    "SELECT * FROM gene FULL JOIN link USING (id) FULL JOIN taxon USING (taxon)",
    "SELECT g.*, l.target, h.score FROM gene g LEFT JOIN link l ON l.id = g.id LEFT JOIN gene h ON h.id = l.target",
    "SELECT gene._n, name FROM taxon RIGHT JOIN gene ON gene.taxon = taxon.taxon AND score > 3",
    "SELECT a._n, b._n FROM gene a JOIN link b ON a.id IS NOT DISTINCT FROM b.id AND a._n < b._n",
    "SELECT * REPLACE (upper(id) AS id) FROM link ANTI JOIN gene USING (id) SEMI JOIN gene g ON g.id = target",
    "SELECT g._n, t.name FROM gene g, taxon t WHERE g.taxon = t.taxon",
    "SELECT g._n, name FROM gene g JOIN taxon t ON g.taxon < t.taxon",
    "SELECT _n, name FROM gene JOIN taxon t(number) ON score = number",
    "SELECT _n, name FROM gene JOIN taxon t(number) ON taxon + 1 = number",
    "SELECT g._n, l._n FROM gene g ASOF LEFT JOIN link l ON g.id = l.id AND g._n >= l._n",
    "SELECT g._n, tag, l._n FROM gene g CROSS JOIN unnest(g.tags) AS u(tag) JOIN link l ON l.id = g.id",
    "SELECT v.*, _n FROM (VALUES ('g1', 1), ('g2', 2)) v(id, rank) JOIN gene USING (id)",
    "SELECT id, x FROM gene LEFT JOIN nothing USING (id)",
    """SELECT g."É.a ""b", g."é.a ""b", g.gene.id, list_transform([{'id': 1}], lambda l: l.id), {'id': l.id}
       FROM gene g JOIN link l ON g.id = l.target""",
    # subqueries
    "SELECT _n FROM gene WHERE id IN (SELECT target FROM link) AND score > (SELECT avg(_n) / 9 FROM link)",
    "SELECT _n, id NOT IN (SELECT id FROM link), id NOT IN (SELECT target FROM link WHERE _n < 4) FROM gene",
    "SELECT _n FROM link l WHERE NOT EXISTS (SELECT 1 FROM gene g WHERE g.id = l.id)",
    "SELECT _n FROM link l WHERE EXISTS (FROM gene WHERE id = l.target AND _n > 30)",
    "SELECT g._n, (SELECT count(*) FROM link l WHERE l.id = g.id) FROM gene g JOIN taxon l USING (taxon)",
    """WITH gene AS NOT MATERIALIZED (FROM gene WHERE taxon > 1),
       counts(id, n) AS (SELECT id, count(*) FROM gene GROUP BY 1)
       SELECT _n, n FROM gene JOIN counts USING (id)""",
    # groups and windows
    "SELECT id, count(*), sum(_n), list(_n ORDER BY _n DESC), arg_min(tags, _n), median(score) FROM gene GROUP BY id",
    "SELECT upper(id) AS k, count(DISTINCT taxon) FROM gene WHERE k > 'G1' GROUP BY k HAVING min(_n) > 3",
    "SELECT g.id, t.taxon % 2, max(name), 1 FROM gene g JOIN taxon t USING (taxon) GROUP BY ALL",
    "SELECT taxon, id, count(*) FROM gene GROUP BY taxon, ROLLUP (id)",
    "SELECT taxon, count(*) FROM gene GROUP BY CUBE (taxon)",
    "SELECT count(*), sum(_n) + 170141183460469231731687303715884000000, geomean(score + 1) FROM gene",
    "SELECT count(*) FILTER (WHERE taxon > 1), min(id), max(score) - min(score), bool_or(id IS NULL) FROM gene",
    "SELECT count(*), list(1)[40], (SELECT min(_n) FROM link) FROM gene",
    "SELECT count(*), max(id), sum(_n) FROM gene WHERE _n < 0",
    "SELECT count(DISTINCT g.id), count(*) FROM gene g JOIN link l ON g.id = l.target WHERE score > 1",
    "SELECT count(DISTINCT id), count(DISTINCT taxon), sum(DISTINCT taxon) FROM gene",
    "SELECT count(DISTINCT id), median(score) FROM gene",
    "SELECT _n, min(_n) OVER (PARTITION BY id), sum(_n) OVER w FROM gene WINDOW w AS (PARTITION BY taxon, id)",
    "SELECT _n, count(*) OVER (PARTITION BY id), count(*) OVER (PARTITION BY taxon) FROM gene",
    "SELECT *, row_number() OVER (ORDER BY id, _n) FROM link QUALIFY lag(_n) OVER (ORDER BY _n) > 3",
    "SELECT id, taxon, sum(count(*)) OVER (PARTITION BY taxon) FROM gene GROUP BY id, taxon",
    # sets
    "SELECT DISTINCT taxon, unnest(tags) FROM gene",
    "SELECT id, taxon FROM gene UNION ALL SELECT NULL, 0.5 UNION ALL SELECT target, _n FROM link",
    "FROM taxon UNION ALL BY NAME FROM link UNION BY NAME SELECT id FROM gene",
    "SELECT id FROM link EXCEPT ALL SELECT id FROM gene",
    "SELECT taxon FROM gene INTERSECT SELECT taxon FROM taxon",
    # order
    "SELECT id FROM gene UNION SELECT target FROM link ORDER BY 1 DESC NULLS FIRST",
    "SELECT id AS taxon, tags FROM gene ORDER BY taxon DESC, -score",
    "SELECT g.id, l._n FROM gene g JOIN link l USING (id) ORDER BY g._n, l._n DESC LIMIT 7 OFFSET 2",
    "SELECT DISTINCT ON (taxon) id, _n FROM gene ORDER BY score DESC",
    "SELECT taxon, count(*) FROM gene GROUP BY ALL ORDER BY max(score) DESC",
    "SELECT taxon - 2 AS small FROM gene ORDER BY small",
    "SELECT tags, taxon FROM gene ORDER BY ALL",
    "SELECT id FROM gene WHERE _n < 0 ORDER BY id",
]
UNSPLIT = [
    "WITH RECURSIVE r(id) AS (SELECT 'g1' UNION SELECT target FROM r JOIN link USING (id)) FROM r",
    "SELECT g._n, t.taxon FROM gene g FULL JOIN taxon t ON g.taxon < t.taxon - 5",
    "SELECT name, _n FROM gene NATURAL JOIN taxon",
    "SELECT g, l._n FROM gene g JOIN link l USING (id)",
    "SELECT to_json(struct_pack(g._n)) FROM gene g JOIN link l USING (id)",
    "UNPIVOT link ON id, target",
    "SELECT count(*) FROM gene GROUP BY (CASE WHEN _n > 9 THEN upper(id) ELSE id END) COLLATE NOCASE",
]


@pytest.fixture
def tables(engines):
    for engine in engines:
        for name, query in TABLES.items():
            engine.table(name, query)
    return engines


def compare(engines, query):
    """Whether Spark's engine split the query. The names, types and rows must be DuckDB's, and in its order if any."""
    results = []
    for engine in engines:
        result = engine.table("result", query)
        is_split = "ran in one task" not in engine.steps[-1].sql
        rows = list(map(repr, engine.rows("rows", f"SELECT *, typeof(COLUMNS(*)) FROM {result}")))
        results.append((result.columns, rows if "ORDER BY" in query.rpartition(")")[2] else sorted(rows)))
    assert results[1] == results[0], query
    return is_split


@pytest.mark.parametrize("sizes", ["shuffled", "broadcast"], indirect=True)
def test_queries_are_split(tables):
    assert [query for query in SPLIT if not compare(tables, query)] == []


def test_other_queries_run_in_one_task(tables):
    assert [query for query in UNSPLIT if compare(tables, query)] == []


@pytest.mark.parametrize("sizes", ["on_workers"], indirect=True)
def test_workers_give_duckdb_s_values_and_errors(tables):
    assert compare(tables, SPLIT[0])
    assert compare(tables, "SELECT target, sum(score) FROM gene JOIN link USING (id) GROUP BY 1 ORDER BY 2, 1")
    assert not any(step.sql.startswith("COPY") for step in tables[1].local.steps)
    for query in ("SELECT CAST(id AS BIGINT) FROM gene", "SELECT symbol FROM gene"):
        errors = []
        for engine in tables:
            with pytest.raises(EngineError) as error:
                engine.table("bad", query)
            errors.append(error.value)
        assert str(errors[1]) == str(errors[0])
        assert errors[1].of_data


def test_tables_keep_every_type(tables):
    values = """
        NULL, [], 2::HUGEINT << 100, [{'hugeint': 12345678901234567890123}], MAP {1: INTERVAL 1 MICROSECOND}, (1, 'a'),
        [1, 2]::INTEGER[2], 'b'::ENUM('b', 'a'), '101'::BIT, TIMESTAMP_NS '2020-01-02 03:04:05.123456789'::TEXT,
        TIMESTAMP_S '2020-01-02 03:04:05', TIMETZ '01:02:03+04', '{"a": 1}'::JSON, -0.0::DOUBLE, 'nan'::FLOAT,
        '\\xff'::BLOB, 1.50, DATE 'infinity', union_value(n := 2), 'a' || chr(0), [(1, 2::HUGEINT << 100 | 1)]"""
    assert compare(tables, f"SELECT _n, {values} FROM gene ORDER BY _n")


def test_a_view_reads_the_tables_of_the_moment(tables):
    for engine in tables:
        engine.view("Counts", "SELECT id, count(*) AS n FROM link GROUP BY id")
        engine.table("link", "FROM link WHERE _n % 3 = 0")
    assert compare(tables, "SELECT _n, n FROM gene JOIN counts USING (id)")


def test_a_pivot_must_list_its_values(tables):
    with pytest.raises(EngineError, match="PIVOT only with IN"):
        tables[1].table("wide", "PIVOT gene ON taxon USING count(*)")
