"""Entailment and chat back ends."""
