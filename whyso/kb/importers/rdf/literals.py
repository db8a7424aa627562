"""Typed literals as numbers, dates, times and names."""

import re
from datetime import date, datetime
from decimal import Decimal

from whyso import limits
from whyso.kb.importers.assembly import NotRepresentable
from whyso.kb.importers.naming import as_name
from whyso.kb.importers.rdf.triples import RDF, RDFS, XSD, RdfLiteral
from whyso.logic.formulas import Value
from whyso.logic.tokens import CLOCK, plain_value

_ZONE = r"(?:Z|[+-][0-9]{2}:[0-9]{2})?"
_INTEGERS = re.compile(r"((non)?(positive|negative))?integer|(unsigned)?(long|int|short|byte)", re.IGNORECASE)
_INTEGER = re.compile(r"([+-]?[0-9]+)")
_REAL = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?)")
_NUMBERS = {"decimal": _REAL, "double": _REAL, "float": _REAL, "gYear": re.compile(rf"(-?[0-9]+){_ZONE}")}
_DATE = re.compile(rf"([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}){_ZONE}")
_TIME = re.compile(rf"([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ]{CLOCK})")
_BOOLEANS = {"true": "true", "1": "true", "false": "false", "0": "false"}
BOOLEAN = f"{XSD}boolean"
UNORDERED = {XSD + name for name in ("time", "duration", "gYearMonth")}


def is_datatype(iri: str) -> bool:
    return iri.startswith(XSD) or iri in (
        f"{RDFS}Literal",
        f"{RDF}langString",
        f"{RDF}PlainLiteral",
        f"{RDF}XMLLiteral",
    )


def value_of(literal: RdfLiteral, datatype_name: str) -> Value:
    """Return the literal's value. One of an unknown datatype keeps that type's name, because 5 kg is not 5 lb."""
    text, datatype, _ = literal
    if not datatype or datatype.startswith(RDF):
        return plain_value(as_name(text))
    if not datatype.startswith(XSD):
        return as_name(f"{text} ({datatype_name})")
    kind = datatype.removeprefix(XSD)
    try:
        if pattern := _INTEGER if _INTEGERS.fullmatch(kind) else _NUMBERS.get(kind):
            number = Decimal(_part(pattern, text))
            if max(len(text), abs(number.adjusted())) > limits.NUMBER_DIGITS // 2:
                raise NotRepresentable("its number has too many digits")
            return number
        if kind == "date":
            return date.fromisoformat(_part(_DATE, text))
        if kind in ("dateTime", "dateTimeStamp"):
            return datetime.fromisoformat(_part(_TIME, text))
        return _BOOLEANS[text.strip()] if kind == "boolean" else plain_value(as_name(text))
    except (ValueError, KeyError):
        raise NotRepresentable(f"its value is no xsd:{kind} that Whyso has") from None


def _part(pattern: re.Pattern[str], text: str) -> str:
    if not (found := pattern.fullmatch(text.strip())):
        raise ValueError(text)
    return found[1]
