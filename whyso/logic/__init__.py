"""Formulas, their text, their clause form, and the proof checker."""
