"""Which files make up a KB, whether they have changed, and how each kind is read."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from hashlib import sha256
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TypeAlias

from whyso.errors import WhysoError
from whyso.kb.cache import cached
from whyso.kb.decoding import decode
from whyso.kb.document import JSON_SUFFIXES, WORKBOOK_SUFFIXES, Document
from whyso.kb.importers import SUFFIXES, Options, Source, format_of, is_rdf
from whyso.kb.reader import read_text

PathLike: TypeAlias = str | os.PathLike[str]
# Size, times and inode: enough to notice any edit without reading the file.
Stamp: TypeAlias = tuple[int, int, int, int]

REPAIRS_FILE = "whyso-repairs.kb"
_TABLES = (".csv", ".tsv", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES)
# Skipping one of these would drop its rows from every total and exception, so each is an error with a remedy.
_UNREAD_KINDS = {
    "a workbook": (".xls .xlsb .ods .fods .numbers .gsheet", "Save it as .xlsx"),
    "a database": (".duckdb .mdb .accdb .dbf .sql", "Export each table as CSV"),
    "an archive": (".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar", "Unpack it"),
    "a data file": (
        ".xml .yaml .yml .parquet .feather .arrow .avro .orc .h5 .hdf5 .pkl .pickle "
        ".sav .dta .sas7bdat .rds .rdata .tab .psv .dat .n3",
        "Convert it to CSV or JSON, or with `whyso import --format NAME` if it is RDF",
    ),
}
_UNREAD = {suffix: (kind, fix) for kind, (suffixes, fix) in _UNREAD_KINDS.items() for suffix in suffixes.split()}
_UNREAD_SUFFIXES = tuple(_UNREAD)
_SQLITE_SUFFIXES = (".db", ".db3", ".sqlite", ".sqlite3")
_SUFFIXES = (".kb", *_TABLES, *SUFFIXES, *_UNREAD, *_SQLITE_SUFFIXES)


def repairs_file(kb_path: PathLike) -> Path:
    """Return where a KB's repairs are kept: inside its folder, or beside its single file."""
    path = Path(kb_path)
    return path / REPAIRS_FILE if path.is_dir() else path.with_name(f"{path.stem}.{REPAIRS_FILE}")


def refuse_unread_format(file: str) -> None:
    """Raise `WhysoError` for a spreadsheet, database or data file that Whyso has no reader for."""
    if file.lower().endswith(_SQLITE_SUFFIXES):
        raise WhysoError(
            f"{file} is a database, which is read only by its URL. Keep it outside the KB's folder, "
            f"and name it as in: --kb sqlite:///{file}"
        )
    if file.lower().endswith(_UNREAD_SUFFIXES):
        kind, remedy = _UNREAD[file[file.rindex(".") :].lower()]
        raise WhysoError(f"{file} is {kind}, which Whyso cannot read. {remedy}, and keep this file outside the KB")


def _stamp(file: str, status: os.stat_result) -> Stamp:
    if not stat.S_ISREG(status.st_mode):
        raise WhysoError(f"{file} is a pipe or a device, not a regular file. Save its content to a file and name that")
    refuse_unread_format(file)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _files_in(folder: str, visited: set[tuple[int, int]]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the folder's KB files at any depth, in name order. `visited` stops loops of symbolic links."""
    for entry in sorted(os.scandir(folder), key=attrgetter("name")):
        # Editors and spreadsheets keep their lock files under such names.
        if entry.name.startswith((".", "~$")):
            continue
        if entry.is_dir():
            if (identity := (entry.stat().st_dev, entry.inode())) not in visited:
                visited.add(identity)
                yield from _files_in(entry.path, visited)
        elif entry.name.lower().endswith(_SUFFIXES):
            yield entry.path, entry.stat()


def survey(paths: Iterable[str]) -> dict[str, Stamp]:
    """Map every file of the KB to a stamp that changes when the file does."""
    stamps = {}
    for path in paths:
        try:
            # This runs before every question, so it makes as few system calls as it can.
            try:
                if not (found := list(_files_in(path, set()))):
                    raise WhysoError(f"{path} holds no .kb, table, Prolog or RDF file. Name a folder that does")
            except NotADirectoryError:
                files = [Path(path), *filter(Path.exists, [repairs_file(path)])]
                found = [(str(file), file.stat()) for file in files]
        except OSError as error:
            raise _unreadable(error) from None
        stamps.update({file: _stamp(file, status) for file, status in found})
    return stamps


def _unreadable(error: OSError) -> WhysoError:
    return WhysoError(f"cannot read {error.filename}: {error.strerror}. Check the path and its permissions")


def read_bytes(file: PathLike) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise _unreadable(error) from None


def read_files(stamps: dict[str, Stamp], before: dict[str, Stamp], loaded: dict[str, Document]) -> list[Document]:
    """Return a document for each file, reading only what has changed. Programs are read together, and so is RDF."""
    groups: dict[str | bool, list[str]] = {}
    for file in chain(stamps, before.keys() - stamps.keys()):
        syntax = format_of(file)
        groups.setdefault(is_rdf(syntax) if syntax else file, []).append(file)
    documents = dict(loaded)
    for group in groups.values():
        if any(before.get(file) != stamps.get(file) for file in group):
            files = [file for file in group if file in stamps]
            is_imported = files and format_of(files[0])
            read = _read_group(files, len(stamps) > 1) if is_imported else map(_read_file, files)
            documents.update(zip(files, read, strict=True))
    return [documents[file] for file in stamps]


def _read_file(file: str) -> Document:
    path, raw = Path(file), read_bytes(file)

    def parse() -> Document:
        if path.suffix.lower() not in _TABLES:
            return read_text(decode(raw, file), file)
        # Imported here, so that a question whose tables are all in the cache starts sooner.
        from whyso.kb.tables import parse_file

        return parse_file(raw, path)

    return cached(path, raw, parse)


def _read_group(files: list[str], is_among_others: bool) -> list[Document]:
    """Read files that depend on each other. Their cache entries are valid only while none of them changes."""
    sources = [Source(file, read_bytes(file), format_of(file) or "", is_among_others) for file in files]
    whole = b"".join(os.fsencode(each.name) + sha256(each.raw).digest() for each in sources)
    digest = sha256(whole).digest()
    by_file = cache(lambda: dict(zip(files, read_together(sources), strict=True)))
    return [cached(Path(file), digest, partial(lambda file: by_file()[file], file)) for file in files]


def read_together(sources: Sequence[Source], options: Options | None = None) -> list[Document]:
    """Read Prolog and Datalog files, or else RDF files, and return one document for each."""
    # The readers are imported on use, so that a KB with no such file does not load them.
    if is_rdf(sources[0].format):
        from whyso.kb.importers.rdf import read_graphs

        return read_graphs(sources, options or Options())
    from whyso.kb.importers.prolog import read_programs

    return read_programs(sources, options or Options())
