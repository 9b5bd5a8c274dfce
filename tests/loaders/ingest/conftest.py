import duckdb
import pytest


class DuckDBTables:
    def __init__(self, path):
        self.location = str(path)

    def sql(self, statements):
        with duckdb.connect(self.location) as connection:
            return connection.execute(statements).fetchall()

    def create(self, **tables):
        """`SERIAL` and `JSONB` are spelled as PostgreSQL spells them."""
        statements = []
        for name, columns in tables.items():
            numbered = columns.replace("SERIAL", f"INTEGER DEFAULT nextval('{name}_seq')").replace("JSONB", "JSON")
            statements.append(f"CREATE SEQUENCE {name}_seq; CREATE TABLE {name} ({numbered})")
        self.sql(";".join(statements))


@pytest.fixture
def duck(project):
    return DuckDBTables(project.root / ".biotope/tables.duckdb")


@pytest.fixture(params=["duck", "postgres"])
def db(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def tsv(project):
    """Write a file whose lines are given with `|` for a tab."""

    def write(name, *lines):
        project.write(name, "".join(line.replace("|", "\t") + "\n" for line in lines).encode())
        return name

    return write


@pytest.fixture
def markers(tsv):
    """Give a database two tables, and the project the maps of one."""

    def create(tables):
        tables.create(
            platform="platform_id SERIAL PRIMARY KEY, name TEXT",
            marker="""marker_id SERIAL PRIMARY KEY, name TEXT NOT NULL, platform_id INTEGER REFERENCES platform,
                code TEXT UNIQUE, status INTEGER DEFAULT 7, props JSONB""",
        )
        tables.sql("INSERT INTO platform (name) VALUES ('KASP'), ('GBS'), ('twice'), ('twice')")
        tsv("schemas/marker.nmap", "platform_name|platform_id|platform|name|platform_id|")
        tsv("schemas/marker.dupmap", "name|name|text", "platform_id|platform_id|integer")

    return create
