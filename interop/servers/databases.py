"""PostgreSQL, MariaDB and SQLite, each with its own client. No server is in UTC."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self
from urllib.parse import quote

from .process import LOOPBACK, Process, free_port

USER = "tester"
PASSWORD = "hunter2 @/;&"


class Database:
    """A database named `test`, for as long as a `with` lasts."""

    dialect: str
    url: str

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="seqtool-"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.folder)

    def client(self) -> list[str]:
        """The command that runs the SQL on its standard input, and stops at an error."""
        raise NotImplementedError

    def attempt(self, sql: str | bytes) -> subprocess.CompletedProcess[bytes]:
        """Runs SQL in the database's own client, whatever comes of it."""
        script = sql.encode() if isinstance(sql, str) else sql
        return subprocess.run(self.client(), input=script, capture_output=True, timeout=300)

    def __call__(self, sql: str | bytes) -> list[str]:
        """Runs SQL that must succeed, and returns the lines printed, with tabs between values."""
        finished = self.attempt(sql)
        if finished.returncode != 0:
            raise ChildProcessError(finished.stderr.decode())
        return finished.stdout.decode().split("\n")[:-1]


class Sqlite(Database):
    """A file."""

    dialect = "sqlite"

    def __init__(self) -> None:
        super().__init__()
        self.path = self.folder / "test.db"
        self.path.touch()
        self.url = f"sqlite:{self.path}"

    def client(self) -> list[str]:
        return ["sqlite3", "-bail", "-tabs", str(self.path)]


class Server(Database):
    """A server that asks for a password, and offers TLS with a certificate for the name localhost."""

    # Who runs it if we are root, which the servers refuse to be.
    account: str
    _process: Process

    def __init__(self) -> None:
        super().__init__()
        self.port = free_port()
        self.url = self.url_for(PASSWORD)
        self.authority = self.folder / "ca.pem"
        self._user = self.account if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)

        new_key = [
            "openssl",
            "req",
            "-x509",
            "-nodes",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
        ]
        self._run(*new_key, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem")
        self._run(
            *(*new_key, "-subj", "/CN=localhost", "-keyout", "server.key", "-out", "server.pem"),
            *("-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:localhost"),
            *("-addext", "basicConstraints=CA:FALSE"),
        )

    def __exit__(self, *_: object) -> None:
        self.kill()
        super().__exit__()

    def url_for(self, password: str | None, host: str = LOOPBACK) -> str:
        """The URL, with or without a password."""
        login = USER if password is None else f"{USER}:{quote(password, safe='')}"
        return f"{self.dialect}://{login}@{host}:{self.port}/test"

    def start(self) -> None:
        """Starts the server, on the data that it left."""
        raise NotImplementedError

    def kill(self) -> None:
        """Ends the server as a crash would."""
        self._process.kill()

    def _run(self, *command: object) -> None:
        words = list(map(str, command))
        finished = subprocess.run(words, cwd=self.folder, user=self._user, capture_output=True, text=True)
        if finished.returncode != 0:
            raise ChildProcessError(finished.stdout + finished.stderr)

    def _serve(self, command: Sequence[object]) -> None:
        def answers() -> bool:
            finished = self.attempt("SELECT 1")
            return finished.returncode == 0 or b'"test" does not exist' in finished.stderr

        self._process = Process(command, self.folder, answers, self._user)


class Postgres(Server):
    """PostgreSQL."""

    dialect = account = "postgres"

    def __init__(self) -> None:
        super().__init__()
        (self.folder / "password").write_text(PASSWORD)
        login = ["--username", USER, "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", "data", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()
        self._run("createdb", f"--maintenance-db={self.url.removesuffix('test')}postgres", "test")

    def start(self) -> None:
        settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            "timezone": "Asia/Kolkata",
            "datestyle": "SQL, DMY",
            "fsync": "off",
            "ssl": "on",
            "ssl_cert_file": self.folder / "server.pem",
            "ssl_key_file": self.folder / "server.key",
            # A killed server would leave other kinds behind.
            "dynamic_shared_memory_type": "mmap",
        }
        self._serve(["postgres", "-D", "data", *(f"--{name}={value}" for name, value in settings.items())])

    def client(self) -> list[str]:
        return ["psql", "-XAtq", "-F", "\t", "-v", "ON_ERROR_STOP=1", f"{self.url}?client_encoding=UTF8"]


class Mariadb(Server):
    """MariaDB, with the lax settings of an old installation."""

    dialect = account = "mysql"

    def __init__(self) -> None:
        super().__init__()
        self._storage = [f"--datadir={self.folder}/data", "--innodb-log-file-size=32M", "--skip-name-resolve"]
        self._run("mariadb-install-db", "--no-defaults", *self._storage, "--skip-test-db")
        (self.folder / "init.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS test CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO {USER}@'{LOOPBACK}' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER}@localhost IDENTIFIED BY '{PASSWORD}';\n"
        )
        self.start()

    def start(self) -> None:
        settings = {
            "bind-address": LOOPBACK,
            "port": self.port,
            "socket": self.folder / "socket",
            "init-file": self.folder / "init.sql",
            "default-time-zone": "+05:30",
            "sql-mode": "",
            "innodb-flush-log-at-trx-commit": 2,
            "ssl-cert": self.folder / "server.pem",
            "ssl-key": self.folder / "server.key",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._serve(["mariadbd", "--no-defaults", *self._storage, *options])

    def client(self) -> list[str]:
        login = [f"--host={LOOPBACK}", f"--port={self.port}", f"--user={USER}", f"--password={PASSWORD}"]
        return ["mariadb", "--no-defaults", *login, "--default-character-set=utf8mb4", "-BNr", "test"]
