"""Finds likely mistakes in a KB without running it."""

from collections.abc import Collection, Iterator, Mapping

from whyso.deadline import Deadline
from whyso.kb.base import KnowledgeBase
from whyso.kb.lint import names, predicates, records, rules, tools, types, variables
from whyso.kb.lint.decisions import unconcluded, unpermitted_tools, unprovable_negations
from whyso.kb.lint.findings import Finding
from whyso.kb.lint.usage import KbUsage
from whyso.kb.pitfalls import misplaced_names
from whyso.storage import Json

_CHECKS = (
    predicates.two_arities,
    predicates.near_duplicates,
    predicates.unused_declarations,
    names.unused_constants,
    variables.misspelt,
    records.mistaken_paths,
    rules.tautologies,
    rules.unstated_predicates,
    rules.unstated_values,
    unprovable_negations,
    tools.negative_amounts,
    types.mixed_values,
    types.clashes_in_rules,
    types.facts_of_another_type,
    names.written_two_ways,
    names.near_duplicates,
)


def lint(
    kb: KnowledgeBase,
    deadline: Deadline,
    inputs: Collection[str] = (),
    schemas: Mapping[str, Json] | None = None,
    decisions: Collection[str] = (),
) -> Iterator[Finding]:
    """Yield the findings, and raise `OutOfTime` at the deadline.

    `inputs` are predicates that arrive as premises, `schemas` describe each tool's arguments, and `decisions` are
    predicates that some rule must conclude.
    """
    for warning in kb.warnings:
        yield Finding("loading", "note", warning, "If that is not what you meant, edit the file.")
    for rule in kb.statements:
        for name in misplaced_names(rule.formula) if rule.formula and rule.bare_names else ():
            yield Finding("type-clash", "problem", f"{name.problem}.", "Questions that use it fail.", [rule])
    usage = KbUsage(kb, deadline, inputs)
    for find in _CHECKS:
        yield from usage.in_time(find(usage))
    yield from unconcluded(usage, decisions)
    yield from unpermitted_tools(usage, schemas or ())
    if schemas is not None:
        yield from tools.against_schemas(usage, schemas)
