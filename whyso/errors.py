"""The errors that Whyso raises. Each message names the cause and the remedy."""


class WhysoError(RuntimeError):
    """Bad input or a bad set-up. The command line prints the message and exits with 2.

    A LangGraph server passes on the message of a `RuntimeError`, and hides that of a plain `Exception`.
    """


class ParseError(WhysoError):
    """Text that is not a statement of the language, or could be read two ways."""

    def __init__(self, problem: str, *, source: str, line: int, column: int, text: str) -> None:
        self.problem, self.source, self.line, self.column = problem, source, line, column
        start = max(0, column - 60)
        excerpt = "".join(char if char.isprintable() else " " for char in text[start : start + 120])
        pointer = " " * (column - 1 - start) + "^"
        super().__init__(f"{source}:{line}:{column}: {problem}\n    {excerpt}\n    {pointer}")


class LimitError(WhysoError):
    """The input is past one of the stated limits."""


class TooDeepError(LimitError):
    """Each rule is within the limits, but together they nest past what Python's stack holds."""

    def __init__(self) -> None:
        super().__init__("too many conditions wait on exceptions or totals within one another. Flatten these rules")


class ModelError(WhysoError):
    """A model could not be loaded or reached."""


class UnfinishedReplyError(ModelError):
    """A model refused to answer, or its reply was cut off."""


class MissingExtraError(ModelError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the "{extra}" extra. Run this in your Whyso clone: pip install ".[{extra}]"')


class DatabaseError(WhysoError):
    """A database could not be read. That is the host's to mend, and says nothing about its rows."""


class ProofError(WhysoError):
    """The checker rejected a proof."""


class BadValue(Exception):
    """Values that cannot be computed with or compared. It never reaches a caller: the prover adds the rule."""


class Undetermined(Exception):
    """Missing or mismatched data leaves a value open. It never reaches a caller: the answer is `unknown`."""
