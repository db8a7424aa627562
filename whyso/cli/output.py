"""Where `whyso import` writes: a file that is replaced only on request, or standard output."""

import sys
from collections.abc import Iterable
from pathlib import Path

from whyso.errors import WhysoError
from whyso.logic.printer import visible
from whyso.storage import write_atomically


def plain(text: str) -> str:
    """The text with every control character but the line break made visible."""
    return "\n".join(map(visible, text.split("\n")))


def check_output(output: Path | None, sources: Iterable[Path], *, force: bool) -> None:
    if output and output.exists():
        if any(source.exists() and output.samefile(source) for source in sources):
            raise WhysoError(f"{output} is the source itself. Name another file after -o.")
        if not force:
            raise WhysoError(f"{output} exists. Name another file, or replace it with --force.")


def write_output(output: Path | None, text: str) -> None:
    # Bytes, because a redirected standard output on Windows is not UTF-8.
    content = text.encode()
    if not output:
        sys.stdout.buffer.write(content)
        return
    try:
        write_atomically(output, content)
    except OSError as error:
        raise WhysoError(f"Cannot write {output}: {error.strerror}.") from error
