"""The draft as `.kb` text, and a person's work on an earlier draft.

A document's or model's words are only ever comments. The last line holds a fingerprint of each line that Whyso wrote,
so a new import replaces exactly those, and keeps whatever a person approved, edited, rejected or added.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from whyso.drafting.state import Drafted, Entry
from whyso.errors import WhysoError
from whyso.kb.drafts import MARKER
from whyso.kb.reader import read_text
from whyso.logic.lines import PendingStatement
from whyso.logic.printer import visible

_FINGERPRINTS = "# Keep this line, by which a new import tells your changes from its own lines:"
_REJECTED = "# REJECTED "
_PLACE = r"(?:(?!,)(?:§ ?[\d.]+)?(?:\(?\w+\))?, )?\bline (?P<line>\d+): "
# Follows an outdated statement's citations, with the wording that it was drafted from or approved for.
_BEFORE = "[before the document changed: "
_PIECE = re.compile(rf"(?P<lead>^(?:NOT TRANSLATED |NO RULE )?| \| )?{_PLACE}|{re.escape(_BEFORE)}")
_UP_TO_A_PIECE = re.compile(rf".*?(?= \| {_PLACE}| {re.escape(_BEFORE)}|$)")
_WORD_END = re.compile(r"\w\b|[^\w\s]")
# How alike, from 0 to 1, a new sentence must be to count as a rewording of one that has gone.
_LEAST_LIKENESS = 0.5
_NOT_BLANK = re.compile(r"\S")
_REMARK = re.compile(rf"(?P<rejected>{_REJECTED}.*(?:\n#   .*)*)|#.*")


def comment(text: str) -> str:
    """Return the text as a comment, from which neither a line break nor a terminal's escape can get out."""
    return f"# {visible(text)}"


def cite(entries: Iterable[Entry]) -> str:
    """Return the sentences with their places, as in `§4, line 9: Loans can be renewed. | line 12: Saws cannot.`"""
    return visible(" | ".join(f"{_clause(each)}line {each['line']}: {each['text']}" for each in entries))


def _clause(entry: Entry) -> str:
    return f"{'§' * entry['clause'][:1].isdigit()}{entry['clause']}, " if entry["clause"] else ""


def heading(entry: Entry) -> str:
    return comment(f"== {entry['clause']}{' ' * bool(entry['clause'])}{entry['text']} ==")


def as_text(lines: Sequence[tuple[str, bool]], entries: Sequence[Entry]) -> str:
    """Join the lines, each with whether it is a person's. Add fingerprints of the others and of the sentences."""
    own = [_fingerprint(line) for line, is_kept in lines if line and not is_kept]
    for text, alike in _repeats(entries).items():
        own.append(_sentence(text))
        if len(alike) > 1:
            own += [
                _fingerprint(text),
                *(_occurrence(text, one["line"], at, len(alike)) for at, one in enumerate(alike)),
            ]
    return "\n".join([*(line for line, _ in lines), "", " ".join([_FINGERPRINTS, *dict.fromkeys(own)]), ""])


def is_draft(text: str) -> bool:
    """Tell whether an import wrote this text, so that a new import can update it."""
    return any(line.startswith(_FINGERPRINTS) for line in text.splitlines())


def _fingerprint(line: str) -> str:
    return hashlib.sha256(line.strip().encode()).hexdigest()[:8]


def _repeats(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Group the entries by their text. Two lists may have an item in common, with another meaning in each."""
    groups = defaultdict(list)
    for entry in entries:
        groups[visible(entry["text"])].append(entry)
    return groups


def _sentence(text: str) -> str:
    return _fingerprint(f"sentence: {text}")


def _occurrence(text: str, line: int, position: int, count: int) -> str:
    return _fingerprint(f"{position} of {count} on line {line}: {text}")


def persons_work(earlier: str, entries: Sequence[Entry]) -> list[Drafted]:
    """Return what a person changed in an earlier draft, placed among the sentences of the document as it is now.

    A statement stays as it is only if all its sentences do. Otherwise it is `outdated`, and a draft again.
    It then cites the sentences as they are now, so that a new approval holds until they change once more.
    """
    if not earlier:
        return []
    if not is_draft(earlier):
        raise WhysoError("The earlier draft has lost its last line, so your changes cannot be told from the model's.")
    read_text(earlier, "the earlier draft")
    blocks = list(_blocks(re.sub(r"\r\n?", "\n", earlier.removeprefix("\ufeff"))))
    own = {each for text, *_ in blocks if text.startswith(_FINGERPRINTS) for each in text.split()}
    by_text = _repeats(entries)

    def same_sentence(line: int, text: str) -> Entry | None:
        """A text that is or was repeated is paired by its order, and only if no repeat has come or gone."""
        alike = by_text.get(text, [])
        if len(alike) == 1 and _fingerprint(text) not in own:
            return alike[0]
        return next((each for at, each in enumerate(alike) if _occurrence(text, line, at, len(alike)) in own), None)

    added = [text for text in by_text if _sentence(text) not in own]

    def successors(text: str) -> list[Entry]:
        """The added sentence that is most like this one, and any repeats of it that remain."""
        texts = [text, *get_close_matches(text, added, 1, _LEAST_LIKENESS)]
        return [entry for each in texts for entry in by_text.get(each, [])]

    work: list[Drafted] = []
    place = len(entries) + 1
    # Backwards, because a comment belongs with what follows it.
    for text, logic, comments in reversed(blocks):
        sources = (_read_source(each, own) for each in comments)
        source = next((each for each in sources if each.cited or each.before), _Source("", [], [], ""))
        same = [(sentence, same_sentence(line, sentence)) for line, sentence in source.cited]
        changed = [sentence for sentence, entry in same if not entry]
        found = [entry for _, entry in same if entry]
        place = found[0]["number"] if found else place
        if _fingerprint(text) in own or text.startswith(_FINGERPRINTS):
            continue
        is_marked, is_rejected = text.startswith(MARKER), text.startswith(_REJECTED)
        is_outdated = bool(changed or (source.before and (is_marked or is_rejected)))
        # Rejecting an outdated statement must not keep out its successor, which may have the same logic.
        if not logic or (is_outdated and is_rejected):
            work.append(Drafted(logic="", sentences=[], status="comment", kept=text, place=place))
            continue
        found += [entry for sentence in changed for entry in successors(sentence)]
        found = list({entry["number"]: entry for entry in found}.values())
        place = found[0]["number"] if found else place
        if source.cited:
            parts = [cite(found), *source.notes, *(f"{_BEFORE}{each}]" for each in changed), source.before]
            text = " ".join(filter(None, parts)).join(text.rsplit(source.text, 1))
        each = Drafted(logic=logic, sentences=[], status="outdated", kept=text, place=place)
        if not is_outdated:
            each["sentences"] = [entry["number"] for entry in found]
            each["status"] = "rejected" if is_rejected else "edited" if is_marked else "approved"
        elif not is_marked:
            each["kept"] = f"{MARKER} {text}"
        work.append(each)
    return work[::-1]


class _Source(NamedTuple):
    """A comment taken apart: each citation's line and sentence, a person's notes, and any earlier wording."""

    text: str
    cited: list[tuple[int, str]]
    notes: list[str]
    before: str


def _read_source(text: str, own: set[str]) -> _Source:
    """Take a comment apart. Fingerprints tell where a sentence ends, since it or a note after it may hold anything."""
    cited, notes, noted, position, end = [], [], 0, 0, len(text)
    while piece := _PIECE.search(text, position):
        if piece[0] == _BEFORE:
            end = piece.start()
            break
        position = piece.end()
        prefixes = [text[position : each.end()] for each in _WORD_END.finditer(text, position)]
        sentence = next((each for each in reversed(prefixes) if _sentence(each) in own), "")
        # A citation that a person has typed may match no sentence.
        if not sentence and piece["lead"] is not None and (typed := _UP_TO_A_PIECE.match(text, position)):
            sentence = typed[0]
        if sentence:
            cited.append((int(piece["line"]), sentence))
            notes.append(text[noted : piece.start()].strip())
            noted = position = position + len(sentence)
    return _Source(text, cited, [*notes, text[noted:end].strip()], text[end:])


def _blocks(text: str) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each comment, statement and rejected statement: as written, as logic on one line, and its comments."""
    position = 0
    while start := _NOT_BLANK.search(text, position):
        pending, position = PendingStatement(), start.start()
        if remark := _REMARK.match(text, position):
            position = remark.end()
            for line in remark[0].split("\n"):
                pending.add(line.removeprefix(_REJECTED).removeprefix("#") if remark["rejected"] else line)
        while not remark and position < len(text) and not (pending.lines and pending.ends_before(text, position)):
            line = text[position:].partition("\n")[0]
            pending.add(line.removeprefix(MARKER).lstrip())
            position += len(line) + 1
        logic = " ".join(filter(None, map(str.strip, pending.lines)))
        yield text[start.start() : position].rstrip(), logic, pending.comments
