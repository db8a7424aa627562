"""Keeps users' and models' text from acting on the terminal."""


def plain(text: str) -> str:
    """The text with every control character but the line break made visible."""
    return "\n".join(
        line if line.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
        for line in text.split("\n")
    )
