"""Throw-away PostgreSQL databases, on the server that SPEAKERVER_TEST_POSTGRES names."""

import os
import secrets
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

SERVER = os.environ.get("SPEAKERVER_TEST_POSTGRES")


def run_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database():
    if not SERVER:
        pytest.skip("needs a PostgreSQL server, named by SPEAKERVER_TEST_POSTGRES")
    name = f"test_{secrets.token_hex(8)}"
    run_sql(SERVER, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(SERVER)._replace(path=f"/{name}").geturl()
    finally:
        run_sql(SERVER, f"DROP DATABASE {name} WITH (FORCE)")
