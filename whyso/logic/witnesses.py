"""Names for things that are only said to exist (Skolem terms).

A witness is named by what is said of it, as Hilbert's epsilon terms are. So the prover and
the checker arrive at the same name independently, and no two claims can share one.
"""

from hashlib import sha256

from whyso.logic.formulas import Exists, Forall, Row, Var, free_variables, substitute
from whyso.logic.printer import show
from whyso.logic.tokens import WITNESS_MARK

# Stands for "anything at all" where a problem names nothing.
ANYTHING = f"{WITNESS_MARK}thing 0000"


def is_witness(value: object) -> bool:
    return isinstance(value, str) and value.startswith(WITNESS_MARK)


def witness_name(quantified: Exists | Forall, variable: Var, parameters: Row) -> str:
    """An example for an `Exists`, or a counterexample for a `Forall`, given values for its free variables."""
    claim = substitute(quantified, dict(zip(free_variables(quantified), parameters, strict=True)))
    digest = sha256(f"{variable.name} {type(claim).__name__} {show(claim)}".encode()).hexdigest()
    return f"{WITNESS_MARK}{variable.name.lstrip('?_')} {digest[:20]}"
