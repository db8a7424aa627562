import itertools
import os
import sqlite3
import tempfile

import pytest

from tests.postgres import Cluster, programs
from whyso import Reasoner

_numbers = itertools.count()


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        report = pytest.fail if os.environ.get("WHYSO_REQUIRE_POSTGRES") else pytest.skip
        report("PostgreSQL is not installed: initdb is neither on the PATH nor under /usr/lib/postgresql")
    # pytest's own folders are closed to the cluster's user, and too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="whyso-pg-") as folder:
        cluster = Cluster(folder)
        cluster.start()
        yield cluster
        cluster.stop("immediate")


class Shop:
    """An empty database, with a connection that writes to it and a folder for rules."""

    def __init__(self, system, url, connection, folder):
        self.system, self.url, self.connection, self.folder = system, url, connection, folder
        self.is_sqlite = system == "sqlite"

    def run(self, script):
        (self.connection.executescript if self.is_sqlite else self.connection.execute)(script)

    def insert(self, table, rows):
        if rows := list(rows):
            marks = ", ".join(["?" if self.is_sqlite else "%s"] * len(rows[0]))
            self.connection.execute("BEGIN")
            self.connection.cursor().executemany(f'INSERT INTO "{table}" VALUES ({marks})', rows)
            self.connection.execute("COMMIT")

    def paths(self, rules="", database=None):
        (self.folder / "policy.kb").write_text(rules, encoding="utf-8")
        return [self.folder, database or self.url]

    def reasoner(self, rules="", database=None, **settings):
        return Reasoner(self.paths(rules, database), mode="strict", **settings)


@pytest.fixture
def sqlite(tmp_path):
    (tmp_path / "sqlite").mkdir()
    connection = sqlite3.connect(tmp_path / "shop.db", isolation_level=None, check_same_thread=False)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
    yield Shop("sqlite", f"sqlite:///{tmp_path}/shop.db", connection, tmp_path / "sqlite")
    connection.close()


@pytest.fixture
def postgres(cluster, tmp_path):
    (tmp_path / "postgres").mkdir()
    schema = f"shop{next(_numbers)}"
    with cluster.connect() as connection:
        connection.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}; SET synchronous_commit = off")
        url = f"{cluster.url()}&options=-csearch_path%3D{schema}"
        yield Shop("postgres", url, connection, tmp_path / "postgres")


@pytest.fixture(params=["sqlite", "postgres"])
def shop(request):
    return request.getfixturevalue(request.param)
