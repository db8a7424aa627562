"""Names a database, and says which of its tables, columns and rows a KB may see."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode

from whyso.errors import DatabaseError

if TYPE_CHECKING:
    from whyso.kb.sql.connections import Pool

_URL = re.compile(r"[A-Za-z][\w+]+://")
# As in a JDBC URL, a connection string of libpq's, or a URL that went through `Path`.
_NEARLY_A_URL = re.compile(r"://|postgres[\w+]*:|\bpassword *=", re.IGNORECASE)
_OWN_OPTIONS = ("table", "key", "owner", "user_field")
_MALFORMED = "a malformed database URL"


class Database:
    """A SQLite or PostgreSQL database, to put in a list of KB paths. It prints without its password.

    Nothing is checked until a KB loads it.
    Each choice can also go in the URL: `?table=orders:id,status&key=totals:customer&owner=orders:customer`.

    Args:
        url: Such as `sqlite:///shop.db` or `postgresql://name:password@host/shop`.
        tables: The tables and views to read, or a mapping from each to its columns (None for all). By default, all.
        keys: The key column or columns of each view or table that has no primary key.
        owners: For each table whose rows belong to users, the column that holds the user.
        user: The field of the run's context that holds the user, or a function that takes the context and returns it.
    """

    def __init__(
        self,
        url: str,
        *,
        tables: Iterable[str] | Mapping[str, Sequence[str] | None] | None = None,
        keys: Mapping[str, str | Sequence[str]] | None = None,
        owners: Mapping[str, str] | None = None,
        user: str | Callable[[Any], Any] | None = None,
    ) -> None:
        address, _, query = url.partition("?")
        scheme, _, place = address.partition("://")
        is_file = scheme.startswith("sqlite")
        # Read as a host's name or as an option, part of such a password would be shown in errors.
        self._is_ambiguous = not is_file and (place.count("@") > 1 or "@" in query or "/" in place.rpartition("@")[0])
        self.name = address if is_file else f"{scheme}://{'' if self._is_ambiguous else place.rpartition('@')[2]}"
        if not _URL.match(url):
            self.name = _MALFORMED
        options = parse_qsl(query, keep_blank_values=True)
        others = urlencode([each for each in options if each[0] not in _OWN_OPTIONS])
        self._url = f"{address}?{others}" if others else address

        def listed(option: str) -> dict[str, list[str]]:
            pairs = (text.partition(":") for name, text in options if name == option)
            return {table: columns.split(",") if columns else [] for table, _, columns in pairs}

        self.tables: dict[str, list[str] | None] | None = None
        if tables is not None or listed("table"):
            chosen = tables if isinstance(tables, Mapping) else dict.fromkeys(_as_list(tables or ()))
            self.tables = {name: columns or None for name, columns in listed("table").items()}
            self.tables |= {name: None if each is None else _as_list(each) for name, each in chosen.items()}
        self.keys = listed("key") | {name: _as_list(columns) for name, columns in (keys or {}).items()}
        self.owners = {name: ",".join(column) for name, column in listed("owner").items()} | dict(owners or {})
        self._user = user or dict(options).get("user_field", "user")
        self._pool: Pool | None = None
        self._lock = threading.Lock()

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Database({self.name!r})"

    def __fspath__(self) -> str:
        return self.name

    def __deepcopy__(self, memo: Any) -> Database:
        return self

    @property
    def pool(self) -> Pool:
        if self.name == _MALFORMED:
            raise DatabaseError(f"{_MALFORMED}. Write postgresql://NAME:PASSWORD@HOST:PORT/DATABASE, as plain text")
        if self._is_ambiguous:
            raise DatabaseError("a database URL is ambiguous. In its name or password, write @ / ? as %40 %2F %3F")
        with self._lock:
            if self._pool is None:
                try:
                    from whyso.kb.sql.connections import Pool

                    self._pool = Pool(self._url, self.name)
                except ImportError as error:
                    extra = "sql" if self.name.startswith("sqlite") else "postgres"
                    raise DatabaseError(
                        f'{self} needs {error.name or "psycopg"}, from the "{extra}" extra. '
                        f'Run this in your Whyso clone: pip install ".[{extra}]"'
                    ) from None
            return self._pool

    def user_in(self, context: Any) -> Any:
        """The user whom a run's context names, or None."""
        if context is None:
            return None
        if callable(self._user):
            try:
                return self._user(context)
            except Exception as error:
                raise DatabaseError(f"the `user` function of {self} raised {type(error).__name__}. Mend it") from error
        return context.get(self._user) if isinstance(context, Mapping) else getattr(context, self._user, None)

    def close(self) -> None:
        """Close the idle connections. The next question connects again."""
        if self._pool is not None:
            self._pool.close()


def _as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_source(path: Any) -> Any:
    """A `Database` for a URL, even a mistyped one, so that its password goes no further. A path is left as it is."""
    if isinstance(path, Database) or not isinstance(path, str | os.PathLike):
        return path
    text = str(path)
    # `Path.exists` can raise an error that shows the text.
    is_mistyped = _NEARLY_A_URL.search(text) and not os.path.exists(text)  # noqa: PTH110
    return Database(text) if _URL.match(text) or is_mistyped else path
