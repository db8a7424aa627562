"""The draft as `.kb` text, and a person's work on an earlier draft.

A document's or model's words are only ever comments. The last line holds a fingerprint of each line that Whyso wrote,
so a new import replaces exactly those, and keeps whatever a person approved, edited, rejected or added.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from whyso.drafting.state import Drafted, Entry
from whyso.errors import WhysoError
from whyso.kb.drafts import MARKER
from whyso.kb.reader import read_text
from whyso.logic.lines import PendingStatement
from whyso.logic.printer import visible

_FINGERPRINTS = "# Keep this line, by which a new import tells your changes from its own lines:"
_REJECTED = "# REJECTED "
_CITATION = r"(?:[§(\w][\w .()]{0,30}, )?line (\d+): "
_CITATIONS = re.compile(rf"(?:^(?:NOT TRANSLATED |NO RULE )?| \| ){_CITATION}(.*?)(?= \| {_CITATION}|$)")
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
    """Join the lines, each with whether it is a person's. Add fingerprints of the others and of repeated texts."""
    own = [_fingerprint(line) for line, is_kept in lines if line and not is_kept]
    for text, alike in _repeats(entries).items():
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


def _occurrence(text: str, line: int, position: int, count: int) -> str:
    return _fingerprint(f"{position} of {count} on line {line}: {text}")


def persons_work(earlier: str, entries: Sequence[Entry]) -> list[Drafted]:
    """Return what a person changed in an earlier draft, placed among the sentences of the document as it is now.

    A statement stays as it is only if all its sentences do. Otherwise it is `outdated`, and a draft again.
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

    work: list[Drafted] = []
    place = len(entries) + 1
    # Backwards, because a comment belongs with what follows it.
    for text, logic, source in reversed(blocks):
        cited = [same_sentence(int(each[1]), each[2]) for each in _CITATIONS.finditer(source)]
        found = list(filter(None, cited))
        place = found[0]["number"] if found else place
        if _fingerprint(text) in own or text.startswith(_FINGERPRINTS):
            continue
        each = Drafted(logic="", sentences=[], status="comment", kept=text, place=place)
        is_marked, is_rejected = text.startswith(MARKER), text.startswith(_REJECTED)
        if logic and None not in cited:
            status = "rejected" if is_rejected else "edited" if is_marked else "approved"
            each |= {"logic": logic, "sentences": [entry["number"] for entry in found], "status": status}  # type: ignore[typeddict-item]
            each["kept"] = cite(found).join(text.rsplit(source, 1)) if found and re.match(_CITATION, source) else text
        elif logic and not is_rejected:
            each |= {"logic": logic, "status": "outdated", "kept": text if is_marked else f"{MARKER} {text}"}
        work.append(each)
    return work[::-1]


def _blocks(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each comment, statement and rejected statement: as written, as logic on one line, and its source."""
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
        source = next((each for each in pending.comments if _CITATIONS.search(each)), "")
        yield text[start.start() : position].rstrip(), " ".join(filter(None, map(str.strip, pending.lines))), source
