"""A PostgreSQL that the tests start for themselves."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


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


def server_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("the PostgreSQL server is not installed")
    return Path(found).resolve().parent


@contextmanager
def running_server():
    """The URL of a throwaway PostgreSQL on loopback, which asks for a password."""
    pytest.importorskip("psycopg", reason="psycopg is not installed")
    programs, password = server_programs(), "tiger-lily-42"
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


@pytest.fixture(scope="session")
def server():
    with running_server() as url:
        yield url


@pytest.fixture
def postgres(server, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    tables = PostgresTables(server)
    tables.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return tables
