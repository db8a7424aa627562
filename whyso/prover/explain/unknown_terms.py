"""The names and predicates of a question that the KB lacks, each with the closest ones that it has."""

from collections.abc import Iterator, Sequence

from whyso.kb.base import KnowledgeBase
from whyso.kb.names import closest
from whyso.logic.formulas import Formula, Signature, atoms
from whyso.storage import Json

# Each is compared with thousands of the KB's names.
_MOST_SUGGESTIONS = 20


def unknown_terms(kb: KnowledgeBase, formulas: Sequence[Formula], from_host: Sequence[Formula] = ()) -> list[Json]:
    """List the formulas' terms that neither the KB nor the host's facts have.

    With no KB the list is empty, since the premises are then the whole problem.
    """
    if not kb.signatures:
        return []
    predicates = {atom.signature(): atom for formula in formulas for atom in atoms(formula)}
    names = dict.fromkeys(arg for formula in formulas for atom in atoms(formula) for arg in atom.args)
    for atom in (atom for formula in from_host for atom in atoms(formula)):
        predicates.pop(atom.signature(), None)
        for arg in atom.args:
            names.pop(arg, None)
    report: list[Json] = []
    for signature, atom in predicates.items():
        if signature not in kb.signatures:
            near = list(_closest_predicates(kb, signature)) if len(report) < _MOST_SUGGESTIONS else []
            report.append({"kind": "predicate", "name": atom.spelling, "arity": signature.arity, "closest": near})
    for name in names:
        if isinstance(name, str) and name not in kb.names:
            near = _closest_names(kb, name) if len(report) < _MOST_SUGGESTIONS else []
            report.append({"kind": "name", "name": name, "closest": near})
    return report


def _closest_names(kb: KnowledgeBase, name: str) -> list[str]:
    """The nearest names. Those that end in this one come first, since people write `yen` for `Japanese yen`."""
    ending, texts = f" {name}", kb.names.texts_near(name)
    longer = [each for each in texts if each.endswith(ending)]
    return list(dict.fromkeys([*longer[:2], *closest(name, texts)]))[:3]


def _closest_predicates(kb: KnowledgeBase, wanted: Signature) -> Iterator[str]:
    arities: dict[str, list[int]] = {}
    for signature in sorted(kb.signatures):
        arities.setdefault(signature.predicate, []).append(signature.arity)
    for predicate in closest(wanted.predicate, list(arities), cutoff=45):
        spelling = kb.spellings[predicate]
        yield spelling if wanted.arity in arities[predicate] else f"{spelling}/{arities[predicate][0]}"
