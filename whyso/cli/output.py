"""What the commands write: text that is safe for a terminal, and files that are replaced only on request."""

import sys
from collections.abc import Iterable
from pathlib import Path

from whyso.errors import WhysoError
from whyso.logic.printer import visible
from whyso.storage import write_atomically


def plain(text: str) -> str:
    """Make every control character but the line break visible, so that the text cannot act on the terminal."""
    return "\n".join(map(visible, text.split("\n")))


def check_output(output: Path | None, sources: Iterable[Path], *, force: bool) -> None:
    """Refuse an output file that is one of the sources, or that exists when `force` is not set."""
    if output and output.exists():
        if any(source.exists() and output.samefile(source) for source in sources):
            raise WhysoError(f"{output} is the source itself. Name another file after -o.")
        if not force:
            raise WhysoError(f"{output} exists. Name another file, or replace it with --force.")


def write_output(output: Path | None, text: str) -> None:
    """Write the text as UTF-8 to the file, atomically, or to standard output if there is no file."""
    # Bytes, because a redirected standard output on Windows is not UTF-8.
    content = text.encode()
    if not output:
        sys.stdout.buffer.write(content)
        return
    try:
        write_atomically(output, content)
    except OSError as error:
        raise WhysoError(f"Cannot write {output}: {error.strerror}.") from error
