"""The settings of a PACS search. They are apart from its state, so that importing them is quick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from whyso.errors import WhysoError

MAX_SAMPLES = 1000
PROMPT_NAMES = ("context", "check_claim", "next_link", "check_link", "thought", "text_thought", "passage", "logic")


@dataclass(frozen=True, kw_only=True)
class PacsSettings:
    """How widely and deeply PACS searches. An invalid value raises `WhysoError`."""

    samples: int = 5
    """Voters. At each step, each one that has not yet voted draws a thought."""
    beam_width: int = 2
    """Open paths kept after a step. The voters of the others move to these."""
    depth: int = 10
    """The most steps."""
    temperature: float = 0.7
    seed: int = 0
    token_budget: int | None = None
    """The most tokens that the model may generate for one query."""
    thought_tokens: int = 96
    """The most tokens for one thought or one translated statement. Reasoning models need more."""
    context_statements: int = 8
    """The most statements that are translated from the English context."""
    full_search: bool = False
    """Go on after the majority is settled."""
    links_first: bool = True
    """Offer the links that the solver could use, and keep the query from the model, before any free thought."""
    published: bool = False
    """Search as the paper does: `samples` free thoughts for each kept path, and one vote for each that finishes."""
    pruning: Literal["count", "random"] = "count"
    separate_translation: bool = False
    """Ask for a thought in English alone, and translate it in a second call."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    """Versions by prompt name, such as `{"thought": "v1"}`."""
    prompt_folder: str | Path | None = None

    def __post_init__(self) -> None:
        counts = ["samples", "beam_width", "depth", "thought_tokens", "context_statements"]
        for name in counts if self.token_budget is None else [*counts, "token_budget"]:
            if type(value := getattr(self, name)) is not int or value < 1:
                raise WhysoError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.samples > MAX_SAMPLES:
            raise WhysoError(f"samples is at most {MAX_SAMPLES}, not {self.samples}.")
        if not isinstance(self.temperature, int | float) or not 0 <= self.temperature < math.inf:
            raise WhysoError(f"temperature must be 0 or more, not {self.temperature!r}.")
        for name, kind, wanted in (
            ("seed", int, "a whole number"),
            ("full_search", bool, "true or false"),
            ("published", bool, "true or false"),
            ("links_first", bool, "true or false"),
            ("separate_translation", bool, "true or false"),
            ("prompts", Mapping, 'versions by name, such as {"thought": "v1"}'),
            ("prompt_folder", str | Path | None, "a folder"),
        ):
            if not isinstance(value := getattr(self, name), kind):
                raise WhysoError(f"{name} must be {wanted}, not {value!r}.")
        if self.pruning not in ("count", "random"):
            raise WhysoError(f'pruning must be "count" or "random", not {self.pruning!r}.')
