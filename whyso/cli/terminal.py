"""Keeps users' and models' text from acting on the terminal."""

from whyso.logic.printer import visible


def plain(text: str) -> str:
    """The text with every control character but the line break made visible."""
    return "\n".join(map(visible, text.split("\n")))
