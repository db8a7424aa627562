"""The stages of a question, and their order."""
