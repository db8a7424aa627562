"""Finds proofs: tabled backward search, the planner, and case splits."""
