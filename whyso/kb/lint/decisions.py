"""Decisions that nothing concludes, and negations that nothing can prove."""

from collections.abc import Collection, Iterator

from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.usage import KbUsage, predicates_named
from whyso.logic.formulas import TRUE, Signature
from whyso.logic.statements import EVERY_TOOL, ActionRule, Statement

_MOST_CITED = 3


def _concluding(usage: KbUsage) -> dict[Signature, list[Statement]]:
    """Map each literal to the rules that conclude it."""
    found: dict[Signature, list[Statement]] = {}
    for clause in usage.rules:
        for literal in (each for each in clause.literals if each.concluded):
            found.setdefault(literal.signature, []).append(clause.statement)
    return found


def _has_a_source(usage: KbUsage, signature: Signature) -> bool:
    """Whether facts state the literal, or a table or the questions may."""
    kb = usage.kb
    return (
        signature in kb.relations
        or signature.predicate in usage.inputs
        or signature.unsigned() in kb.blanks.predicates
        or signature.unsigned() in kb.rulebook.columns
    )


def unconcluded(usage: KbUsage, decisions: Collection[str]) -> Iterator[Finding]:
    """Report each of the named decisions that can never be proved, and each other predicate that is only denied."""
    concluding, named = _concluding(usage), set()
    for name in [decisions] if isinstance(decisions, str) else decisions:
        predicates = predicates_named(usage.kb, name)
        matches = [each for each in usage.kb.signatures if each.predicate in predicates]
        named.update(matches)
        if not any(each in concluding or _has_a_source(usage, each) for each in matches):
            cited = [statement for each in matches for statement in usage.cite_predicate(each)]
            message = f"No rule concludes {name}, so it can never be proved."
            yield Finding("no-conclusion", "problem", message, "Add the rule that says when it holds.", cited)
    for denied, statements in concluding.items():
        signature = denied.unsigned()
        if signature not in concluding and signature not in named and not _has_a_source(usage, signature):
            name = f"{usage.name(signature)}/{signature.arity}"
            message = f"Rules only ever deny {name}, so it can be refuted but never proved."
            remedy = "Add the rule that says when it holds, with the grounds for denying it after `unless`."
            yield Finding("no-conclusion", "note", message, remedy, list(dict.fromkeys(statements))[:_MOST_CITED])


def unpermitted_tools(usage: KbUsage, listed: Collection[str]) -> Iterator[Finding]:
    """Report tools that have conditions but no permit. A toolkit's own tools need none, so others must be `listed`."""
    rules = {each: each.content for each in usage.atoms if isinstance(each.content, ActionRule)}
    settled = {
        tool
        for rule in rules.values()
        if rule.effect == "permit" or (rule.effect == "forbid" and rule.condition == TRUE)
        for tool in rule.tools
    }
    for tool in dict.fromkeys(tool for rule in rules.values() for tool in rule.tools):
        if settled.isdisjoint((tool, EVERY_TOOL)) and not (tool == EVERY_TOOL and settled):
            message = f"No rule permits {tool}, so every call to it is blocked, whatever these conditions say."
            cited = [statement for statement, rule in rules.items() if tool in rule.tools][:_MOST_CITED]
            yield Finding("no-conclusion", problem_if(tool in listed), message, f"Add `permit call {tool}`.", cited)


def _is_restriction(statement: Statement) -> bool:
    """Whether it is a `forbid` or `confirm`, which applies wherever a negation possibly holds."""
    return isinstance(statement.content, ActionRule) and statement.content.effect != "permit"


def unprovable_negations(usage: KbUsage) -> Iterator[Finding]:
    """Report a condition `~p` where `p` is stated or concluded, but nothing can ever refute it.

    Its author most likely meant "unless p". That is a problem where rules compute `p`, since no premise would deny it.
    """
    rulebook, concluding = usage.kb.rulebook, _concluding(usage)
    readers: dict[Signature, dict[Statement, None]] = {}
    for clause in usage.rules:
        for literal in clause.literals:
            if literal.signature.positive and not literal.concluded and not _is_restriction(clause.statement):
                readers.setdefault(literal.signature, {})[clause.statement] = None
    # A restriction reads negations that way through other rules too.
    restrictions = any(_is_restriction(each) for each in usage.atoms)
    for signature, statements in readers.items():
        denied = signature.opposite()
        if denied in concluding or _has_a_source(usage, denied) or not usage.is_stated(signature):
            continue
        # A contrapositive or a case split may prove it, and so may `closed` or `unique`.
        if signature in rulebook.closed or any(not each.defeasible for each in rulebook.clauses_with(denied)):
            continue
        name = f"{usage.name(signature)}/{signature.arity}"
        message = f"Nothing can prove the negation of {name}, so these rules never fire unless a premise denies it."
        remedy = f"If what cannot be derived is false, use `unless`, or add the line: closed {name}"
        is_fault = not restrictions and any(
            each.constraints for rule in concluding.get(signature, ()) for each in usage.clauses[rule]
        )
        yield Finding("unprovable-negation", problem_if(is_fault), message, remedy, list(statements)[:_MOST_CITED])
