"""Runs Whyso in a process of its own, under limits that a test's process could not lift again."""

import subprocess
import sys

import pytest

resource = pytest.importorskip("resource", reason="limits on a process need POSIX")

MEMORY, CPU_SECONDS = 1 << 30, 120


def capped(script, *arguments, file_size=None, **options):
    """The finished process. Past its memory or time it ends with a traceback or a signal."""
    limits = {"RLIMIT_AS": MEMORY, "RLIMIT_CPU": CPU_SECONDS, "RLIMIT_FSIZE": file_size}
    if sys.platform != "linux":
        del limits["RLIMIT_AS"]
    setting = "".join(
        f"resource.setrlimit(resource.{name}, ({most}, {most}))\n" for name, most in limits.items() if most is not None
    )
    command = [sys.executable, "-B", "-c", f"import resource, sys\n{setting}{script}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def command(*arguments, **options):
    return capped("from whyso.cli import main\nsys.exit(main())", *arguments, **options)
