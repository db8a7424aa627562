"""Values that are not equal, yet may stand for one thing: `Müller` and `MULLER`, or `123` and `00123`.

A lookalike never proves anything. It only stops a verdict that needs the two to be different.
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from itertools import compress, filterfalse, repeat
from operator import not_
from typing import Any

from whyso.deadline import ITEMS_BETWEEN_CHECKS, current_deadline
from whyso.logic.formulas import Value
from whyso.logic.names import each_changed, is_identifier, loose
from whyso.logic.spellings import (
    LOOKS_GARBLED,
    PLACEHOLDERS,
    SPELLS_A_VALUE,
    YES_NO_CODES,
    date_as_number,
    ungarbled,
    values_spelt_by,
)
from whyso.logic.tokens import plain_value

_SHORTEST_NAME_WITH_A_TYPO = 5
_MARKS = str.maketrans({**dict.fromkeys("‐‑‒–—−", "-"), **dict.fromkeys("‘’`´", "'"), "ı": "i"})
# `T1_11` and `T11_1` are two ids, and `A-` is not `A`, so these marks count as spacing only beside a letter.
_SPACING = re.compile(r"\s+|(?<!\d)_|_(?!\d)|(?<=[^\W\d])(?:-(?=\w)|[.,']+)|(?<=\d)-(?=[^\W\d])|^'")
_LEADING_ZEROS = re.compile(r"(?<![\d.,:])0+(?=\d)")
_NUMERAL = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[,_]\d{3})+)(?:\.\d+)?(?:e\+?\d{1,2})?")
_LIST_MARK = re.compile(r"[,;|\n]| / ")
_WITHOUT_QUOTES = str.maketrans("", "", "'\"[]{}")
# As in `Bob <bob@example.com>`, or a name that has kept its quotes.
_ENCLOSED = re.compile(r'<([^<>]+)>|^ *"(.+)" *$')
# A quick test that spares most texts the search for their parts.
_STARTS_WITH_PARTS = rf"[\[{{]| *\"| *(?i:yes|no|true|false)\W*$|{SPELLS_A_VALUE}"
_may_have_parts: Callable[[Any], object] = re.compile(rf"[,;|\n/<]|{LOOKS_GARBLED}|^(?:{_STARTS_WITH_PARTS})").search
_MASKED_DIGITS = str.maketrans("123456789", "000000000")
# An id such as EXP-1003, with its digits masked. Its outline is text, and differs from another's only in the number.
_SERIAL = re.compile(r"(#?[A-Za-z][A-Za-z_-]*)(0+)([A-Za-z]*)")
_NUMBER = re.compile("[0-9]+")
_TWO_DIGITS = re.compile("[0-9][^0-9]*[0-9]")
_FEWEST_SERIALS, _SERIALS_SAMPLED = 50, 1000
# An ASCII text with a letter that no number or time has, and with no list mark. Its outline only lacks some characters.
_ORDINARY = re.compile(f"(?!{_STARTS_WITH_PARTS})" r"(?=[^A-DF-SU-Ya-df-su-y]*[A-DF-SU-Ya-df-su-y])[ -+\-.0-:=-{}~]+")
_NOT_IN_AN_ABRIDGEMENT = str.maketrans("", "", " _-.'0")
# As in `amount (eur)` and `is flagged`.
_UNIT_OR_VERB = re.compile(r"^(is|has|was) |\W*\(.*\)$|\W+$")
_CURRENCY_SIGNS = "$€£¥₹₩₽₺₪₫₱฿₦₴"
_YES_NO = {"yes": "true", "no": "false"}
# A spreadsheet shows a longer number with an exponent, and keeps only 15 digits of it.
DIGITS_SHOWN, DIGITS_KEPT = 11, 15
_WIDEST_OFFSET = timedelta(hours=14)


def _without_accent(letter: str) -> str:
    """Unicode splits most accents off. For `ø` and `ł`, only the letter's name tells what lies beneath."""
    if "\u0300" <= letter <= "\u036f" or unicodedata.category(letter) == "Cf":
        return ""
    plain = re.fullmatch(r"LATIN SMALL LETTER (\w) WITH .*", unicodedata.name(letter, ""))
    return plain[1].lower() if plain else letter


def folded(text: str) -> str:
    """The text without its letter case, accents and width, and with single spaces."""
    if not text.isascii():
        text = "".join(map(_without_accent, unicodedata.normalize("NFKD", text).casefold().translate(_MARKS)))
    return " ".join(text.lower().split())


def outline(value: Value) -> Value:
    """Return a normal form that lookalikes share: `Müller` and `MULLER` give `muller`, and `00123` gives 123."""
    return _text_outline(value) if isinstance(value, str) else value


@lru_cache(maxsize=1 << 14)
def _text_outline(text: str) -> Value:
    text = folded(text).rstrip(".")
    if text.isalpha():
        return _YES_NO.get(text, text)
    if isinstance(value := plain_value(text.upper()), date):
        return value
    text = _SPACING.sub("", text)
    if _NUMERAL.fullmatch(numeral := text.strip(_CURRENCY_SIGNS)):
        return Decimal(numeral.replace(",", ""))
    return _LEADING_ZEROS.sub("", text)


def parts_of(value: Value) -> frozenset[Value]:
    """Return the outlines of what a cell may contain or mean: a list's items, a time's day, a local date."""
    whole = outline(value)
    if isinstance(whole, datetime):
        return frozenset([whole.date()])
    if not (isinstance(whole, str) and isinstance(value, str) and _may_have_parts(value)):
        return frozenset()
    # `nuts/soy` may be a list, but two paths that share a folder are not alike, so `_items` leaves it whole.
    words = value.split("/") if value.replace("/", "").replace(" ", "").isalpha() else []
    words += [*map("".join, _ENCLOSED.findall(value)), *ungarbled(value)]
    return values_spelt_by(value).union(_items(value), map(outline, words), YES_NO_CODES.get(whole, ())) - {whole}


def _items(text: str) -> list[Value]:
    if not (_LIST_MARK.search(text) or text.startswith(("[", "{"))):
        return []
    return [outline(item) for item in _LIST_MARK.split(text.translate(_WITHOUT_QUOTES)) if item.strip()]


def _share_a_part(first: str, second: str) -> bool:
    """Whether two texts may spell the same date or number, or are lists with an item in common."""
    if values_spelt_by(first) & values_spelt_by(second):
        # 01/02/2027 and 02/01/2027 are written in one way, so they are two days.
        return _NUMBER.sub("", first) != _NUMBER.sub("", second)
    one, other = _items(first), _items(second)
    if not (shared := set(one).intersection(other)):
        return False
    # Names keep a shared part in its place from the end, as in `Acme, Inc.`, or have two parts, as in `James, Ann`.
    in_place = {item for item, twin in zip(reversed(one), reversed(other), strict=False) if item == twin}
    has_moved = shared - in_place and max(len(one), len(other)) > 2
    in_lower_case = {outline(item) for item in first.split(",") if item == item.lower()}
    may_be_names = all(map(_may_be_a_name, (first, second)))
    return shared in (set(one), set(other)) or not may_be_names or bool(has_moved or shared & in_lower_case)


def _may_be_a_name(text: str) -> bool:
    return "," in text and not text.startswith(("[", "{"))


def _ending(value: Value) -> Value | None:
    """The outline of the last part of a name such as `Acme, Inc.`, which does not make two such names alike."""
    if not (isinstance(value, str) and _may_be_a_name(value)):
        return None
    start, _, last = value.rpartition(",")
    is_plain = start.strip() and last != last.lower() and not _LIST_MARK.search(last)
    return outline(last.translate(_WITHOUT_QUOTES)) if is_plain and not values_spelt_by(value) else None


def is_inexact(value: Value) -> bool:
    """Whether it looks like an id that a spreadsheet rounded, such as 4.40012E+17."""
    if not isinstance(value, Decimal) or value.adjusted() < DIGITS_SHOWN:
        return False
    _, digits, exponent = value.as_tuple()
    return int(exponent) > 0 or (value.adjusted() >= DIGITS_KEPT and not any(digits[DIGITS_KEPT:]))


def _rounds_to(number: Value, rounded: Value) -> bool:
    """Whether a spreadsheet could have turned this long number into `rounded`."""
    if not (isinstance(number, Decimal) and isinstance(rounded, Decimal) and is_inexact(rounded)):
        return False
    digits = len("".join(map(str, rounded.as_tuple().digits)).rstrip("0"))
    shown = digits if int(rounded.as_tuple().exponent) > 0 else max(digits, 6)
    return any(Context(shown, rounding).plus(number) == rounded for rounding in (ROUND_HALF_UP, ROUND_DOWN))


def _may_be_one_moment(first: Value, second: Value) -> bool:
    """Whether a time with no offset equals a time with one in some time zone."""
    if not (isinstance(first, datetime) and isinstance(second, datetime)):
        return False
    local, fixed = (first, second) if first.tzinfo is None else (second, first)
    if local.tzinfo is not None or (offset := fixed.utcoffset()) is None:
        return False
    gap = local - fixed.replace(tzinfo=None) + offset
    return abs(gap) <= _WIDEST_OFFSET and not gap % timedelta(minutes=15)


def look_alike(first: Value, second: Value) -> bool:
    """Whether two different values may be one thing, or one may be an item or the day of the other."""
    one, other = outline(first), outline(second)
    if one == other:
        return True
    if type(one) is str and type(other) is str and not (_may_have_parts(first) or _may_have_parts(second)):
        return False
    if one in parts_of(second) or other in parts_of(first) or one in date_as_number(other):
        return True
    if isinstance(first, str) and isinstance(second, str) and isinstance(one, str) and isinstance(other, str):
        return _share_a_part(first, second)
    return _rounds_to(one, other) or _rounds_to(other, one) or _may_be_one_moment(one, other)


def is_typo(first: Value, second: Value, *, identifiers: bool = False) -> bool:
    """Whether two different names are a keystroke apart. Identifiers often are, and usually on purpose."""
    if not (isinstance(first, str) and isinstance(second, str)) or first == second:
        return False
    if outline(first) == outline(second):
        return True
    if max(len(first), len(second)) < _SHORTEST_NAME_WITH_A_TYPO or (is_identifier(first) and not identifiers):
        return False
    from rapidfuzz.distance import OSA  # It is slow to import, and most questions never get here.

    return OSA.distance(loose(first), loose(second), score_cutoff=1) <= 1


def is_nearly(name: str, other: str) -> bool:
    """Whether two names of predicates or fields are one letter apart, or differ only by a unit or a leading verb."""
    bare = [_UNIT_OR_VERB.sub("", each) for each in (name, other)]
    return bare[0] == bare[1] or is_typo(*bare)


def texts_among(values: Iterable[Any]) -> list[str]:
    return list(filter(str.__instancecheck__, values))


class TypoIndex:
    """Finds the texts at most a keystroke from a name with no digit. Only those of nearly its length are compared."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._by_length: dict[int, tuple[list[str], list[str]]] = {}
        for text in filterfalse(_TWO_DIGITS.search, texts_among(values)):
            texts, spellings = self._by_length.setdefault(len(spelling := loose(text)), ([], []))
            texts.append(text)
            spellings.append(spelling)

    def near(self, name: str) -> list[Value]:
        from rapidfuzz import process  # It is slow to import, and most questions never get here.
        from rapidfuzz.distance import OSA

        wanted, found = loose(name), list[Value]()
        for length in range(len(wanted) - 1, len(wanted) + 2):
            texts, spellings = self._by_length.get(length, ([], []))
            matches = process.extract(wanted, spellings, scorer=OSA.distance, score_cutoff=1, limit=None)
            found += (texts[at] for _, _, at in matches)
        return found


def _family(value: Value) -> Any:
    """Group values that have no normal form, such as rounded ids. A lookup compares with the whole related group."""
    if isinstance(value, datetime):
        return "local times" if value.tzinfo is None else "times with offsets"
    if isinstance(value, Decimal) and value.adjusted() >= DIGITS_SHOWN:
        return "rounded ids" if is_inexact(value) else "long ids"
    return None


_RELATED_FAMILIES = {
    "local times": ["times with offsets"],
    "times with offsets": ["local times"],
    "long ids": ["rounded ids"],
    "rounded ids": ["long ids", "rounded ids"],
}


def _abridged(text: str) -> str:
    """Return a cheap, coarser key than the outline: lower case, with no spacing, punctuation or zeros."""
    return text.lower().translate(_NOT_IN_AN_ABRIDGEMENT)


class LookalikeIndex:
    """Finds a value's lookalikes among many values, without comparing it with each.

    Most values are indexed by outline. Computing that is slow, so two common kinds are indexed apart. Serial ids such
    as EXP-1003 are stored as a few formats, and a lookup writes its number in each. Plain ASCII texts are stored
    under a cheaper key (`_abridged`), and are outlined only when a lookup finds them.

    The first lookups build the index. One that runs out of time leaves the rest of the work to the next.
    """

    def __init__(self, values: Collection[Any]) -> None:
        self._values = values
        self._by_outline: dict[Value, list[Value]] = {}
        self._by_part: dict[Value, list[Value]] = {}
        self._by_ending: dict[Value, list[Value]] = {}
        self._by_family: dict[str, list[Value]] = {}
        self._forms: dict[Value, list[tuple[str, int, str]]] = {}
        self._by_abridgement: dict[str, str] = {}
        others = self._without_serials(values) if len(values) >= _FEWEST_SERIALS else values
        if len(others) >= _FEWEST_SERIALS and not self._forms:
            others = self._without_ordinary_texts(others)
        self._placeholders: list[Value] = []
        self._others, self._waiting, self._lock = others, list(others), threading.Lock()
        self._waiting.reverse()
        self._is_clean: bool | None = None

    def _build(self) -> None:
        while self._waiting:
            with self._lock:
                for _ in range(min(len(self._waiting), ITEMS_BETWEEN_CHECKS)):
                    self._add(self._waiting[-1])
                    self._waiting.pop()
            if self._waiting:
                current_deadline().check()

    def _add(self, value: Value) -> None:
        if value in PLACEHOLDERS:
            self._placeholders.append(value)
        key = _text_outline.__wrapped__(value) if isinstance(value, str) else value
        if key != value:
            self._by_outline.setdefault(key, []).append(value)
        if type(key) is not str and (family := _family(key)):
            self._by_family.setdefault(family, []).append(value)
        if isinstance(key, datetime) or (type(key) is str and _may_have_parts(value)):
            ending = _ending(value)
            for part in parts_of(value):
                (self._by_ending if part == ending else self._by_part).setdefault(part, []).append(value)

    @property
    def is_clean(self) -> bool:
        """Whether no two values are alike, so that a value that is here needs no further look."""
        # A `cached_property` would hold one lock for every index while it builds this one.
        if self._is_clean is None:
            self._build()
            self._is_clean = not self._has_lookalikes()
        return self._is_clean

    def _has_lookalikes(self) -> bool:
        if (
            self._by_family
            or any(len(group) > 1 or key in self._values for key, group in self._by_outline.items())
            or any(len(group) > 1 or self._with_outline(part) for part, group in self._by_part.items())
            or any(part in self._by_part or self._with_outline(part) for part in self._by_ending)
        ):
            return True
        has_twin = (self._forms or self._by_abridgement) and any(map(self._indexed_apart, map(outline, self._others)))
        return bool(has_twin) or not all(map(self._has_one_spelling, self._forms.values()))

    def _without_serials(self, values: Collection[Any]) -> Collection[Any]:
        """Note the forms that many of the texts have, and return the other values."""
        texts = texts_among(values)
        sample = texts[:: len(texts) // _SERIALS_SAMPLED + 1]
        if not any(_SERIAL.fullmatch(text.translate(_MASKED_DIGITS)) for text in sample):
            return values
        masked = each_changed(texts, lambda text: text.translate(_MASKED_DIGITS))
        common = (shape for shape, uses in Counter(masked).items() if uses >= _FEWEST_SERIALS)
        serials = {found[0]: found for found in map(_SERIAL.fullmatch, common) if found}
        for shape, found in serials.items():
            self._forms.setdefault(outline(shape), []).append((found[1], len(found[2]), found[3]))
        others = [] if len(texts) == len(values) else [each for each in values if not isinstance(each, str)]
        return [*compress(texts, map(not_, map(serials.__contains__, masked))), *others]

    def _without_ordinary_texts(self, values: Collection[Any]) -> list[Any]:
        """Index the ordinary texts whose abridgement is theirs alone, and return the other values."""
        texts = list(filter(_ORDINARY.fullmatch, texts_among(values)))
        abridged = each_changed(texts, _abridged)
        index = self._by_abridgement = dict(zip(abridged, texts, strict=True))
        shared = [key for key, uses in Counter(abridged).items() if uses > 1] if len(index) < len(texts) else []
        for key in (*shared, *_YES_NO, *_YES_NO.values(), *map(_abridged, PLACEHOLDERS)):
            index.pop(key, None)
        return [] if len(index) == len(values) else list(filterfalse(set(index.values()).__contains__, values))

    def _indexed_apart(self, key: Value) -> list[str]:
        """The serial ids and ordinary texts with this outline."""
        if self._forms:
            return self._serials(key)
        text = self._by_abridgement.get(_abridged(key)) if self._by_abridgement and isinstance(key, str) else None
        return [text] if text is not None and outline(text) == key else []

    def _has_one_spelling(self, forms: list[tuple[str, int, str]]) -> bool:
        """Whether no number is written in two of these forms, as in C7 and C07."""
        if len(forms) == 1:
            return True
        # Within one series, only a number with a leading zero can repeat another.
        is_one_series = len({(prefix, suffix) for prefix, _, suffix in forms}) == 1
        starts, texts = tuple({prefix + "0" * is_one_series for prefix, _, _ in forms}), texts_among(self._values)
        suspects = compress(texts, map(str.startswith, texts, repeat(starts)))
        return all(len(self._serials(_text_outline.__wrapped__(text))) <= 1 for text in suspects)

    def _serials(self, key: Value) -> list[str]:
        """The serial ids with this outline."""
        if not (self._forms and isinstance(key, str) and (number := _NUMBER.search(key))):
            return []
        forms = self._forms.get(f"{key[: number.start()]}0{key[number.end() :]}", ())
        written = (
            prefix + number[0].zfill(width) + suffix for prefix, width, suffix in forms if width >= len(number[0])
        )
        return [each for each in written if each in self._values]

    def _with_outline(self, key: Value) -> Collection[Value]:
        others = [*self._by_outline.get(key, ()), *self._indexed_apart(key)]
        return (key, *others) if key in self._values else others

    def of(self, value: Value) -> list[Value]:
        """The indexed values, other than this one, that look like it, and any placeholder such as N/A."""
        if self.is_clean and not self._placeholders and value in self._values and not isinstance(value, date):
            return []
        key = outline(value)
        found = [
            *self._with_outline(key),
            *self._by_part.get(key, ()),
            *self._by_ending.get(key, ()),
            *self._placeholders,
        ]
        if type(key) is not str:
            found += (each for other in date_as_number(key) for each in self._with_outline(other))
        checking = current_deadline().checking

        def is_alike(other: Value) -> bool:
            return other != value and look_alike(value, other)

        for part in parts_of(value):
            found += (alone := self._with_outline(part))
            if isinstance(key, str):
                # A part that some cell holds alone is an item of a list wherever it stands.
                endings = self._by_ending.get(part, ()) if alone or part != _ending(value) else ()
                sharing = (*self._by_part.get(part, ()), *endings)
                found += sharing if alone else filter(is_alike, checking(sharing))
        for family in _RELATED_FAMILIES.get(_family(key), ()) if self._by_family else ():
            found += filter(is_alike, checking(self._by_family.get(family, ())))
        return [each for each in dict.fromkeys(found) if each != value]
