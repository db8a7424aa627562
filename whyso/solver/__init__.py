"""Reasons about a KB's rules for all data at once, with the Z3 solver. No verdict depends on it.

`encoding.py` turns rules into formulas, `cases.py` turns a solution into facts for the prover, and `holes.py` uses both
to find overlaps, gaps and rules that can never apply. Z3 is slow to load, so import these modules only on use.
"""
