import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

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


class PostgresTables:
    def __init__(self, url):
        self.location = url

    def sql(self, statements):
        import psycopg

        with psycopg.connect(self.location, autocommit=True) as connection:
            cursor = connection.execute(statements)
            return cursor.fetchall() if cursor.description else []

    def create(self, **tables):
        self.sql(";".join(f"CREATE TABLE {name} ({columns})" for name, columns in tables.items()))


def _server_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("the PostgreSQL server is not installed")
    return Path(found).resolve().parent


@pytest.fixture(scope="session")
def server():
    """The URL of a throwaway PostgreSQL on loopback, which asks for a password."""
    pytest.importorskip("psycopg", reason="psycopg is not installed")
    programs, password = _server_programs(), "tiger-lily-42"
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True)

        run("initdb", "-U", "tester", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--no-locale", "-N")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        options = f"-c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off -p {port}"
        run("pg_ctl", "-l", "log", "-o", options, "-w", "start")
        try:
            yield f"postgresql://tester:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


@pytest.fixture
def postgres(server):
    tables = PostgresTables(server)
    tables.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return tables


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
