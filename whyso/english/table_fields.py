"""Describes a table to a model by its fields' paths and types. No record's values are shown, unless asked for."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from itertools import islice
from typing import Any

from whyso.errors import Undetermined
from whyso.logic.formulas import Duration, YesNo
from whyso.logic.money import currency_of
from whyso.logic.printer import quote, show_path, show_value
from whyso.logic.records import Table
from whyso.storage import Json

_SAMPLE, _MOST_FIELDS, _MOST_CHOICES = 200, 40, 12
_TYPES = ((YesNo, "yes/no"), (str, "text"), (datetime, "time"), (date, "date"), (Duration, "duration"))


def describe_table(table: Table, *, is_one_record: bool, with_choices: bool = False) -> Json:
    """Return how to pick one of the table's records, and the type of each field by its path from there.

    `with_choices` shows the texts of a field that repeats a few, such as a status, since a rule must spell them.
    """
    name = table.name.replace(" ", "_")
    name = name if name.isidentifier() else show_path((table.name,))
    records = _sample(table)
    if is_one_record:
        record, fields = name, _paths([records], "", with_choices)
    else:
        record, fields = (
            f"{name}[{'POSITION' if table.is_positional else 'KEY'}]",
            _paths(list(records.values()), "", with_choices),
        )
    found = list(fields)
    return {"record": record, "fields": dict(found[:_MOST_FIELDS]), "more_fields": len(found[_MOST_FIELDS:])}


def table_line(table: Json) -> str:
    fields = [f"{path} ({kind})".strip() for path, kind in table["fields"].items()]
    return f"Table {table['record']} has: {', '.join(fields + ['...'] * bool(table['more_fields']))}"


def _sample(table: Table) -> dict[Any, Any]:
    records = {}
    for key in islice(table, _SAMPLE):
        # The parts of a table may contradict each other about a record.
        with suppress(Undetermined):
            records[key] = table[key]
    return records


def _paths(values: list[Any], path: str, with_choices: bool) -> Iterator[tuple[str, str]]:
    """Each path below these values, which all stand at `path`, with the types found there."""
    maps = [each for each in values if type(each) is dict]
    lists = [each for each in values if type(each) is list]
    types = dict.fromkeys(_type(each) for each in values if not isinstance(each, dict | list | None))
    texts = Counter(each for each in values if type(each) is str)
    if with_choices and 0 < len(texts) <= min(_MOST_CHOICES, texts.total() // 2):
        types = {"|".join(map(show_value, texts)) if each == "text" else each: None for each in types}
    if types or not (any(maps) or any(lists)):
        yield path, " or ".join(types) or ("list" if lists else "empty")
    if any(lists):
        yield from _paths(
            list(islice((item for each in lists for item in each), _SAMPLE)), f"{path}[POSITION]", with_choices
        )
    uses = Counter(key for each in maps for key in each)
    if path and uses and _are_data(uses, maps):
        yield from _paths(
            list(islice((item for each in maps for item in each.values()), _SAMPLE)), f"{path}[KEY]", with_choices
        )
        return
    for key in uses:
        step = f"[{show_value(key)}]" if not isinstance(key, str) else f".{key if key.isidentifier() else quote(key)}"
        yield from _paths([each.get(key) for each in maps], path + step, with_choices)


def _are_data(uses: Counter[Any], maps: list[dict[Any, Any]]) -> bool:
    """Whether these keys are ids or dates rather than the names of fields, which most of the maps would share."""
    is_shared = 2 * max(uses.values()) > sum(map(bool, maps))
    return not is_shared or len(uses) > _MOST_FIELDS or not all(isinstance(key, str) for key in uses)


def _type(value: Any) -> str:
    if currency := currency_of(value):
        return f"amount in {currency}"
    return next((name for kind, name in _TYPES if isinstance(value, kind)), "number")
