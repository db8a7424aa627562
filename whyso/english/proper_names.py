"""Where a name begins and ends: `New Lisbon` is not Lisbon, and `Madrid, Spain` is one of the Madrids."""

import re
from collections.abc import Collection

from whyso.english import cues
from whyso.english.mentions import Mention, starts_sentence, unqualified
from whyso.english.vocabulary import Vocabulary
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import Value
from whyso.logic.names import is_identifier
from whyso.words import fold, words_of

_IDENTIFIER = re.compile(r"\b(?=[\w-]*\d)(?=[\w-]*[^\W\d])\w+(?:-\w+)*")
_AMOUNT_OR_ORDINAL = re.compile(r"\d+[a-z]{1,2}")
_BEFORE_A_PLACE = re.compile(r"\b(?:from|to|between|in|at) $", re.IGNORECASE)
_MOST_NEIGHBOURS = 200


def all_mentions(text: str, vocabulary: Vocabulary) -> list[Mention]:
    """Find the vocabulary's names and values in a text, and also the proper names and identifiers that it lacks."""
    return _join_qualifiers(text, _with_unknown_names(text, vocabulary), vocabulary)


def _with_unknown_names(text: str, vocabulary: Vocabulary) -> list[Mention]:
    """Add the capitalised words and identifiers that the KB lacks, each joined to the names next to it."""

    def unknown(start: int, end: int) -> Mention:
        return Mention(text[start:end], start, end, (text[start:end],))

    # A KB may have a town called Say.
    known = [each for each in vocabulary.mentions(text) if each.text in each.values or not _is_ordinary_word(each)]
    spans = [found.span() for found in _IDENTIFIER.finditer(text) if not _AMOUNT_OR_ORDINAL.fullmatch(found[0])]
    spans += [
        (word.start, word.end)
        for word in words_of(text)
        if word.text.istitle() and cues.content(word.text) and not starts_sentence(text, word.start)
        if not vocabulary.sharing_words(word.text)
    ]
    new = {span for span in spans if not any(each.start <= span[0] and span[1] <= each.end for each in known)}
    found: list[Mention] = []
    is_new = False
    for each in sorted([*known, *(unknown(*span) for span in new)], key=lambda each: (each.start, -each.end)):
        if found and each.start < found[-1].end:
            continue
        was_new, is_new = is_new, (each.start, each.end) in new
        follows = found and text[found[-1].end : each.start] in (" ", "-")
        joined = text[found[-1].start : each.end] if follows else ""
        if (was_new or is_new) and joined.istitle() and not is_identifier(joined):
            found[-1], is_new = unknown(found[-1].start, each.end), True
        else:
            found.append(each)
    return found


def _is_ordinary_word(mention: Mention) -> bool:
    """Tell whether a mention is just a lower-case word of the question, such as `say`, that matches a name."""
    return mention.is_name and mention.text.islower() and not cues.content(mention.text)


def _join_qualifiers(text: str, mentions: list[Mention], vocabulary: Vocabulary) -> list[Mention]:
    """Merge a name with what qualifies it, as in `Madrid, Spain`, and keep the meanings that the KB's facts support."""
    found: list[Mention] = []
    for each in mentions:
        if (head := unqualified(each.text)) != each.text and each.is_name:
            places = [value for inner in vocabulary.mentions(each.text[len(head) :]) for value in inner.values]
            exact = [value for value in each.values if fold(str(value)) == fold(each.text)]
            nearest = _best_linked([value for value in each.values if value not in exact], places, vocabulary.kb)
            found.append(Mention(each.text, each.start, each.end, (*exact, *nearest) or each.values))
        elif found and _is_owner(text, found[-1], each, vocabulary.kb):
            start = found.pop().start
            found.append(Mention(text[start : each.end], start, each.end, each.values))
        elif found and _may_qualify(text, found[-1], each, vocabulary):
            if nearest := _best_linked(found[-1].values, each.values, vocabulary.kb):
                start, end = (
                    found.pop().start,
                    each.end + (text[each.start - 1] + text[each.end : each.end + 1] == "()"),
                )
                found.append(Mention(text[start:end], start, end, tuple(nearest)))
            else:
                found.append(each)
        else:
            found.append(each)
    return found


def _is_owner(text: str, owner: Mention, thing: Mention, kb: KnowledgeBase) -> bool:
    """Tell whether `Ann's order A-17` just names A-17, which it does if a fact links the two."""
    is_owned = is_identifier(thing.text) and re.fullmatch(r"['’]s \w+ ", text[owner.end : thing.start])
    return bool(is_owned and thing.is_name and _best_linked(thing.values, owner.values, kb, 1))


def _may_qualify(text: str, name: Mention, place: Mention, vocabulary: Vocabulary) -> bool:
    """Tell whether `place` could narrow down `name`. It cannot in a list of like things, or where a comma may end a
    condition.
    """
    between = text[name.end : place.start]
    is_apposition = between == " (" or (between == ", " and not cues.may_have_condition(text))
    if not (is_apposition or (between == " in " and _BEFORE_A_PLACE.search(text[: name.start]))):
        return False
    return name.is_name and vocabulary.types_of(name.values[0]) != vocabulary.types_of(place.values[0])


def _best_linked(names: Collection[Value], places: Collection[Value], kb: KnowledgeBase, steps: int = 3) -> list[Value]:
    """Return the names from which the shortest chain of stored facts leads to one of the places."""
    relations = [each for signature, each in kb.relations.items() if signature.arity == 2 and signature.positive]
    reached = {name: [name] for name in names}
    for _ in range(steps):
        reached = {
            name: [
                row[1] for value in values[:_MOST_NEIGHBOURS] for each in relations for row in each.match((value, None))
            ]
            for name, values in reached.items()
        }
        if arrived := [name for name, values in reached.items() if not set(places).isdisjoint(values)]:
            return arrived
    return []
