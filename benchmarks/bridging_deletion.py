"""Deletes one rule from the middle of each proof, as table 2 of the LLM-TH paper does, and asks again."""

from collections import defaultdict
from random import Random

from bridging_cases import KBS, Data, share, table, with_rules

from whyso import Reasoner
from whyso.logic.formulas import Not, conjuncts, constants, free_variables, substitute
from whyso.logic.printer import show
from whyso.logic.statements import Statement

BRIDGED = {"proved": "likely", "refuted": "unlikely"}


def shape(rule: Statement, types: set[str]) -> str:
    body = rule.formula.body
    conditions = [each for each in conjuncts(body.left) if each.predicate not in types]
    if len(conditions) > 1:
        return "several conditions"
    if not conditions:
        return "one condition: a subtype"
    if isinstance(body.right, Not):
        return "one condition: a negated conclusion"
    if constants(conditions[0]):
        return "one condition: a fixed argument"
    if free_variables(conditions[0]) != free_variables(body.right):
        return "one condition: arguments swapped"
    return "one condition: plain"


def is_right(statement: Statement, complete: Reasoner) -> bool:
    """A step is right if it cites the KB, or assumes a rule that the complete KB implies."""
    if statement.origin != "assumption":
        return True
    rule = getattr(statement.formula, "body", statement.formula)
    rule = substitute(rule, {variable: f"any {variable.name}" for variable in free_variables(rule)})
    return (
        complete.ask(show(rule.right), given=list(map(show, conjuncts(rule.left))), explain=False).verdict == "proved"
    )


def deletions(cases: list[dict], complete: Reasoner) -> dict[Statement, list[dict]]:
    """For each rule, the cases that lose it: any rule of the proof but that of the last step."""
    chosen = defaultdict(list)
    for case in cases:
        if case["expected"] in BRIDGED:
            *steps, _ = complete.ask(case["query"], explain=False).proofs[0].steps
            if rules := list(dict.fromkeys(step.statement for step in steps if step.kind == "rule")):
                chosen[Random(case["id"]).choice(rules)].append(case)
    return chosen


def deletion(data: Data) -> None:
    results = defaultdict(lambda: defaultdict(list))
    for name in KBS:
        kb = data.kb(name)
        complete = Reasoner(kb, mode="strict")
        for rule, cases in deletions(data.cases(name, "complete"), complete).items():
            reasoner = data.reasoner(with_rules(kb, (each for each in kb.statements if each is not rule)))
            for case in cases:
                answer = reasoner.ask(case["query"], explain=False)
                if answer.verified:
                    # Another route is left, so the case says nothing about bridging.
                    continue
                is_found = answer.verdict == BRIDGED[case["expected"]]
                cited = [step.statement for step in answer.proofs[0].steps if step.statement] if is_found else []
                right = [is_right(each, complete) for each in cited]
                for group in {kind := shape(rule, kb.types), kind.partition(":")[0]}:
                    result = results[group]
                    result["rules"].append(rule)
                    result["found"].append(is_found)
                    result["opposite"].append(not is_found and answer.verdict in BRIDGED.values())
                    result["steps"] += right
                    result["assumed"] += [
                        each for each, step in zip(right, cited, strict=True) if step.origin == "assumption"
                    ]
    rows = [
        [group, len(set(result["rules"])), *(share(result[key]) for key in ("found", "opposite", "steps", "assumed"))]
        for group, result in sorted(results.items())
    ]
    measures = ["right verdict", "opposite verdict", "right steps", "right assumed steps"]
    table("One rule deleted", ["its shape", "rules", *measures], rows)
