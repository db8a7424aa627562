"""Explains a result: why a claim does not follow, other proofs, and terms that the KB lacks."""
