"""Candidate rules with two conditions. They are tried only after those with one have failed.

There are three shapes, for a goal `g`:

    side by side    p(x) & q(x) -> g(x)
    chain           p(x, z) & q(z, y) -> g(x, y), or p(x, y) & q(y) -> g(x). A link may point either way.
    transitivity    g(x, z) & g(z, y) -> g(x, y)
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from whyso.bridging.candidates import Candidate, CandidateFinder, Source
from whyso.bridging.links import consequences
from whyso.bridging.open_goals import OpenGoal, variables_for
from whyso.logic.formulas import Pattern, Row, Signature, conjoin

_MOST_MIDDLES = 8


def side_by_side(singles: Sequence[Candidate]) -> Iterator[Candidate]:
    """Yield a rule that joins the conditions of each two rules that have the same target, for the same things."""
    for one, other in combinations([each for each in singles if not each.is_risky], 2):
        if (one.target, one.types, one.wanted_for) == (other.target, other.types, other.wanted_for):
            yield replace(one, source=conjoin([one.source, other.source]))


def chains(goal: OpenGoal, finder: CandidateFinder) -> Iterator[Candidate]:
    """Yield the rules that reach a goal of one or two arguments through another thing, by two provable links."""
    if len(goal.pattern) not in (1, 2) or goal.pattern[0] is None:
        return
    start, *end = goal.pattern
    middle = len(goal.pattern)
    for first in finder.stated(2):
        for near in _links(first, (start, None), finder):
            between = near.row[1]
            for far in (each for second in finder.stated(middle) for each in _links(second, (between, *end), finder)):
                row = (near.row[0], *far.row[1:], between)
                links = _placed(near, (0, middle), row), _placed(far, (middle, 1), row)
                if len(set(row)) == len(row) and all(finder.is_worth_asking(each, goal.signature) for each in links):
                    yield finder.candidate(links, goal)


def transitivity(goal: OpenGoal, finder: CandidateFinder) -> Iterator[Candidate]:
    """Yield the rule that the goal's relation is transitive, if two steps of it lead on from the goal's first argument.

    It has no types, since a long path may pass through things of many. Where a rule already derives the relation from
    itself, the KB's author has said how it extends.
    """
    signature, rulebook = goal.signature, finder.world.theory.rulebook
    if len(goal.pattern) != 2 or goal.pattern[0] is None or signature in consequences(signature, rulebook):
        return
    steps = finder.examples(OpenGoal(signature, (goal.pattern[0], None)))[:_MOST_MIDDLES]
    if any(finder.examples(OpenGoal(signature, (between, None))) for _, between in steps):
        x, y, z = variables_for(3)
        first, second, whole = (finder.world.literal(signature, args) for args in ((x, z), (z, y), (x, y)))
        yield Candidate(conjoin([first, second]), whole, ())


def _links(signature: Signature, pattern: Pattern, finder: CandidateFinder) -> list[Source]:
    """Return a few ways in which a predicate holds of the pattern's values, in either order."""
    return finder.sources(signature, OpenGoal(signature, pattern))[:_MOST_MIDDLES] if signature.positive else []


def _placed(source: Source, places: tuple[int, int], row: Row) -> Source:
    """Return the same literal as part of a longer row, in which its values are at these places."""
    return Source(source.signature, tuple(places[int(place)] for place in source.places), row)
