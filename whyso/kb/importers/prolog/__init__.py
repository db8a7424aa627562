"""Function-free Prolog and Datalog.

The aim: a ground question is proved only if the program answers yes to it. A clause for which that cannot be
promised is left out, and its predicate is marked as incomplete, so that nothing is concluded from its absence.
"""

from whyso.kb.importers.prolog.program import read_programs

__all__ = ["read_programs"]
