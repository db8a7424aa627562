"""A throw-away PostgreSQL cluster that listens only on a Unix socket in its own folder."""

import os
import shutil
import subprocess
from pathlib import Path

PASSWORD = "s3cret-Pw"


def programs():
    """The folder with initdb and pg_ctl, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
    return found and Path(found).resolve().parent


class Cluster:
    """Makes the cluster in `folder`, unless that holds one already."""

    def __init__(self, folder):
        self.folder, self._data = Path(folder), Path(folder) / "data"
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if not self._data.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / "password").write_text(PASSWORD)
            if self._user:
                shutil.chown(self.folder, self._user)
            options = ["-U", "whyso", "-A", "password", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
            self._run("initdb", *options, "--pwfile", self.folder / "password")

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self._data, *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-k {self.folder} -c listen_addresses='' -c shared_buffers=256MB"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash, from which the next start recovers."""
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def url(self, database="postgres"):
        return f"postgresql://whyso:{PASSWORD}@/{database}?host={self.folder}"

    def connect(self, database="postgres"):
        import psycopg

        return psycopg.connect(self.url(database), autocommit=True)
