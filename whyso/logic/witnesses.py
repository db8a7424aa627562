"""Names for Skolem constants ("witnesses"): things that a statement says exist, but does not name.

A witness's name is a hash of the existential claim, as with Hilbert's epsilon terms. The prover and the checker
therefore reach the same name independently, and two different claims never share one.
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
    """Name the example of an `Exists`, or the counterexample of a `Forall`, given its free variables' values."""
    claim = substitute(quantified, dict(zip(free_variables(quantified), parameters, strict=True)))
    digest = sha256(f"{variable.name} {type(claim).__name__} {show(claim)}".encode()).hexdigest()
    return f"{WITNESS_MARK}{variable.name.lstrip('?_')} {digest[:20]}"
