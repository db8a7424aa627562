"""Cases for the evaluation tests."""

from whyso.evals.cases import Case


def numbered(count):
    """The even ones are true."""
    return [Case(id=f"c{n}", query=f"even(n{n})", expected="false" if n % 2 else "true") for n in range(count)]
