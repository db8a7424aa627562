"""The language: formulas, their text, values, clause form and SAT."""
