"""The short form of a proof: its decisive rules with their arithmetic, and the data that each one read.

It is written from an answer's JSON alone, so it shows nothing of a proof that `audit` does not check.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import TypeAlias

from whyso.storage import Json

# Says where a cited statement or value is, such as `policy.kb:12`.
Place: TypeAlias = Callable[[Json], str]

_USUAL_LINES, _MOST_LINES, _FEWEST_LINES_FOR_A_GROUND = 14, 40, 4
_MOST_DATA_ON_A_LINE = 8


@dataclass
class _Entry:
    """A rule of the proof, with the totals, facts and absences that it used folded in."""

    step: Json
    working: list[str] = field(default_factory=list)
    data: list[tuple[str, str]] = field(default_factory=list)
    rules: list[Json] = field(default_factory=list)
    # The ids of the rules that a total used.
    members: set[int] = field(default_factory=set)
    children: list["_Entry"] = field(default_factory=list)

    @property
    def computes(self) -> bool:
        return any(" = " in line for line in self.working)

    @property
    def is_decisive(self) -> bool:
        """It computes or reads something, or its author wrote a reason for it."""
        return bool(self.working or "reads" in self.step or note(self.step) or self.step["kind"] == "assumption")


def note(cited: Json) -> str:
    """The rule's `because` text or else its comment, ready to end a line."""
    text = cited.get("because") or cited.get("comment")
    return f"  # {text}" if text else ""


def outline(steps: list[Json], root: int, place: Place, most_lines: int = _USUAL_LINES) -> tuple[list[str], bool]:
    """Return the lines that explain one step, and whether they leave out any rule.

    A long proof first loses the rules that only pass a conclusion on, and then its deepest levels, each as a whole.
    """
    levels = _levels(steps, root, place, only_decisive=False)
    count = sum(map(len, levels))
    if sum(map(_height, levels)) > most_lines:
        decisive = _levels(steps, root, place, only_decisive=True)
        levels = decisive if len(decisive) > 1 else levels
    fitting = bisect_right(list(accumulate(map(_height, levels))), most_lines)
    levels = levels[: max(2, fitting)]
    lines = list(_lines(levels[0][0], 0, len(levels), place))
    return lines[:_MOST_LINES], len(lines) > _MOST_LINES or sum(map(len, levels)) < count


def _height(level: list[_Entry]) -> int:
    return sum(1 + bool(entry.data) for entry in level)


def _is_datum(step: Json) -> bool:
    is_closed = step.get("statement", "").startswith("closed ")
    return step["kind"] == "absent" or is_closed or ("statement" in step and not step["uses"] and "binding" not in step)


def _levels(steps: list[Json], root: int, place: Place, *, only_decisive: bool) -> list[list[_Entry]]:
    """Arrange the rules by their distance from the root. One that is used twice stands where it is nearest."""
    step = steps[root - 1]
    if step["kind"] == "combined" and len(step["uses"]) == 1 and not ("working" in step or "reads" in step):
        step = steps[step["uses"][0] - 1]
    levels, seen = [[_entry(step, steps, place)]], {step["id"]}
    while True:
        for parent in levels[-1]:
            pending = parent.rules[::-1]
            while pending:
                if (step := pending.pop())["id"] not in seen:
                    seen.add(step["id"])
                    entry = _entry(step, steps, place)
                    only_selects = step["id"] in parent.members and not (note(step) or entry.computes)
                    if not only_decisive or (entry.is_decisive and not only_selects):
                        parent.children.append(entry)
                    else:
                        pending += entry.rules[::-1]
        if not (level := [child for parent in levels[-1] for child in parent.children]):
            return levels
        levels.append(level)


def _entry(step: Json, steps: list[Json], place: Place) -> _Entry:
    entry = _Entry(step)
    totals = [steps[number - 1] for number in step["uses"] if steps[number - 1]["kind"] == "total"]
    for each in (*totals, step):
        entry.working += each.get("working", ())
        entry.data += _readings(each, place)
        entry.members.update(() if each is step else each["uses"])
        for used in (steps[number - 1] for number in each["uses"]):
            if not _is_datum(used):
                entry.rules += [] if used in totals else [used]
            elif "besides_defaults" not in used:
                entry.data.append((used["sentence"], _source(used, place) + note(used) if "statement" in used else ""))
    entry.data += ((f"supposing {each['sentence']}", "") for each in step.get("supposed", ()))
    return entry


def _source(cited: Json, place: Place) -> str:
    return f" [{where}]" if (where := place(cited)) else ""


def _readings(cited: Json, place: Place) -> list[tuple[str, str]]:
    return [(f"{each['path']} = {each['value']}", _source(each, place)) for each in cited.get("reads", ())]


def _lines(entry: _Entry, depth: int, levels: int, place: Place) -> Iterator[str]:
    step, indent = entry.step, "  " * depth
    claim = "a contradiction" if step["conclusion"] == "false" else step["sentence"]
    claim += ", by cases" * (step["kind"] == "cases")
    yield indent + _headline(claim, entry.working, step, place)
    yield from (f"{indent}  {line}" for line in _data_line(entry.data))
    for child in entry.children if depth + 1 < levels else ():
        yield from _lines(child, depth + 1, levels, place)


def _headline(claim: str, working: list[str], cited: Json, place: Place) -> str:
    source = f"  [{place(cited)}]" if "statement" in cited else ""
    return (
        ": ".join(filter(None, (claim, ", ".join(each for each in dict.fromkeys(working) if each != claim))))
        + source
        + note(cited)
    )


def _data_line(data: list[tuple[str, str]]) -> Iterator[str]:
    """List the data with each place once, as in `since t.size = 44, t.weight = 69 [trips.json]`."""
    data = list(dict.fromkeys(data))
    order = {where: at for at, (_, where) in enumerate(data)}
    shown = sorted(data[:_MOST_DATA_ON_A_LINE], key=lambda datum: order[datum[1]])
    groups = [
        ", ".join(text for text, _ in group) + where for where, group in groupby(shown, key=lambda datum: datum[1])
    ]
    if groups:
        yield f"since {'; '.join(groups)}" + f"; and {len(data) - len(shown):,} more" * (len(data) > len(shown))


def is_data(line: str) -> bool:
    """Whether a line of an outline lists the data that a rule used."""
    return line.startswith(" ") and line.lstrip(" ").startswith("since ")


def grounds(blocked: list[Json], place: Place) -> list[str]:
    """Explain each ground of a refusal, as a rule that applies or as a condition that fails."""
    lines: list[str] = []
    for block in blocked:
        if steps := block.get("denial") or block.get("cause") or block.get("proof"):
            own, _ = outline(steps, len(steps), place, _FEWEST_LINES_FOR_A_GROUND)
            is_exception = "denial" not in block and "goal" in block
            lines += own + [f"  which blocks [{place(block)}]{note(block)}"] * is_exception
        else:
            claim = f"it does not follow that {block['goal']}" if "goal" in block else ""
            working = block.get("working") or [
                f"it needs {block['condition']}" if "working" in block else block["reason"]
            ]
            lines.append(_headline(claim, working, block if "goal" in block else {}, place))
            lines += (f"  {line}" for line in _data_line(_readings(block, place)))
    return lines


def way_out(blocked: list[Json]) -> str | None:
    """Say which changes, made together, were found to prove the query."""
    changes = dict.fromkeys(each["way_out"]["sentence"] for each in blocked if "way_out" in each)
    return f"It would hold if {' and '.join(changes)}." if changes else None


def further_grounds(answer: Json) -> tuple[str, list[Json]]:
    """Return a heading, and the grounds of a refusal other than the one that its proof gives."""
    proved = {(step["conclusion"], step.get("statement")) for step in answer["proof"]}
    worked = {line for step in answer["proof"] for line in step.get("working", ())}

    def is_proved(block: Json) -> bool:
        if "goal" not in block and block.get("working"):
            return worked.issuperset(block["working"])
        return any((step["conclusion"], step.get("statement")) in proved for step in block.get("denial", ())[-1:])

    further = [each for each in answer["blocked"] if not is_proved(each)]
    return "Blocked:" if len(further) == len(answer["blocked"]) else "Also because:", further
