"""A PostgreSQL server of the benchmark's own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# PostgreSQL does not run as root.
_USER = "nobody" if os.geteuid() == 0 else None


@dataclass(frozen=True)
class Database:
    folder: str
    port: int

    @property
    def url(self) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def start(self) -> None:
        self.run("pg_ctl", "-l", f"{self.folder}/log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''", "-w", "start")

    def crash(self) -> None:
        self.run("pg_ctl", "-m", "immediate", "stop")

    def run(self, program: str, *arguments: str) -> None:
        path = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        subprocess.run(
            [path, "-D", self.folder, *arguments], check=True, stdout=subprocess.DEVNULL, user=_USER, cwd="/"
        )


@contextmanager
def running_database() -> Iterator[Database]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)
        database = Database(folder, port)
        database.run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale")
        database.start()
        try:
            yield database
        finally:
            database.crash()
