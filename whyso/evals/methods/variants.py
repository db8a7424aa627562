"""A variant is one column of an experiment: a method, with its model, prompt versions and settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from whyso.errors import WhysoError
from whyso.evals.cases import digest
from whyso.models.sampling import Model, Sampler, load_sampler
from whyso.pacs.settings import MAX_SAMPLES, PROMPT_NAMES, PacsSettings
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Prompt

_BASELINE_PROMPTS = ("chain_of_thought",)
# The prompts that read an English query, and those of a chat model that bridges.
REASONER_PROMPTS = ("question", "faithful", "entailment", "nearest")
_AGENT_PROMPTS = ("agent", "verify_claim", "find_answers", "search_vocabulary", "read_reply")
# Each method, with the prompts that it reads.
METHODS: dict[str, tuple[str, ...]] = {
    "strict": (),
    "llm-th": REASONER_PROMPTS,
    "llm-th-untyped": REASONER_PROMPTS,
    "pacs": PROMPT_NAMES,
    "pacs-random": PROMPT_NAMES,
    "pacs-paper": PROMPT_NAMES,
    "cot": _BASELINE_PROMPTS,
    "self-consistency": _BASELINE_PROMPTS,
    "retrieval-cot": _BASELINE_PROMPTS,
    "translate": ("document_classical", "document_repair"),
    "agent": _AGENT_PROMPTS,
    "agent-strict": _AGENT_PROMPTS,
    "policy-in-prompt": ("policy_in_prompt",),
    "guard": ("guard_claims", "guard_confirm"),
}
SETTINGS = tuple(
    each.name
    for each in fields(PacsSettings)
    if each.name not in ("prompts", "prompt_folder", "pruning", "published", "seed")
)
_DEFAULT_CHAINS = 10
# The paper's prompts show the whole problem and ask for any useful thought. Its figure draws three for each path.
_PAPER_PROMPTS = {"thought": "v1", "text_thought": "v1"}
_PAPER_SETTINGS = {"published": True, "samples": 3, "beam_width": 3}


@dataclass(frozen=True, eq=False)
class Variant:
    """One method with its model, prompts and settings.

    Args:
        method: A name in `METHODS`. `self-consistency@20` votes over 20 chains instead of 10.
        model: A model's name, a LangChain chat model or a `Sampler`. None is the embedded default.
        prompts: Versions by prompt name.
        prompt_folder: A folder of your own prompt files.
        settings: Values for `PacsSettings`, by name.
        seed: For sampling.

    Raises:
        WhysoError: There is no such method or setting.
    """

    method: str
    model: Model = None
    prompts: Mapping[str, str] = field(default_factory=dict)
    prompt_folder: str | Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        name, at, count = self.method.partition("@")
        if name not in METHODS or (at and name != "self-consistency"):
            raise WhysoError(f"There is no method {self.method!r}. Choose from: {', '.join(METHODS)}.")
        if at and not (count.isdecimal() and 2 <= int(count) <= MAX_SAMPLES):
            raise WhysoError(f"self-consistency@K takes a K from 2 to {MAX_SAMPLES}, not {count!r}.")
        for setting in self.settings.keys() - set(SETTINGS):
            raise WhysoError(f"PACS has no setting {setting!r}. Choose from: {', '.join(SETTINGS)}.")

    @property
    def family(self) -> str:
        """The method's name without any `@K`."""
        return self.method.partition("@")[0]

    @property
    def chains(self) -> int:
        """How many chains of thought vote. It is 1 for all methods but self-consistency."""
        if self.family != "self-consistency":
            return 1
        return int(self.method.partition("@")[2] or _DEFAULT_CHAINS)

    @property
    def is_pacs(self) -> bool:
        return self.family.startswith("pacs")

    @property
    def is_agent(self) -> bool:
        return self.family.startswith("agent")

    @property
    def bridges(self) -> bool:
        """Whether the method lets an entailment model supply missing rules."""
        return self.family in ("llm-th", "llm-th-untyped", "agent")

    @cached_property
    def sampler(self) -> Sampler | None:
        """The variant's chat model. None for the prover's methods, which need none for a case in logic."""
        return None if self.family.startswith(("strict", "llm-th")) else load_sampler(self.model)

    @property
    def _versions(self) -> Mapping[str, str]:
        return {**_PAPER_PROMPTS, **self.prompts} if self.family == "pacs-paper" else self.prompts

    @cached_property
    def loaded_prompts(self) -> dict[str, Prompt]:
        """The prompts that the variant's method reads, in the chosen versions, by name."""
        return {name: load_prompt(name, self._versions.get(name), self.prompt_folder) for name in METHODS[self.family]}

    @cached_property
    def pacs(self) -> PacsSettings:
        """The variant's settings as `PacsSettings`."""
        return PacsSettings(
            **({**_PAPER_SETTINGS, **self.settings} if self.family == "pacs-paper" else self.settings),
            seed=self.seed,
            pruning="random" if self.family == "pacs-random" else "count",
            prompts=self._versions if self.is_pacs else {},
            prompt_folder=self.prompt_folder,
        )

    @cached_property
    def model_name(self) -> str | None:
        if self.sampler is None and (self.model is None or self.family == "strict"):
            return None
        return (self.sampler or load_sampler(self.model)).name

    @cached_property
    def label(self) -> str:
        """The variant's name in tables: its method, and whatever was chosen for it."""
        name = f"{self.family}@{self.chains}" if self.chains > 1 else self.family
        choices = [f"{key}={value}" for key, value in {**self.prompts, **self.settings}.items()]
        return " ".join([name, *choices, *([str(self.model_name)] if self.model is not None else [])])

    def record(self) -> dict[str, Any]:
        """Describe as JSON all that the variant's results depend on, apart from the cases and the KB."""
        settings = {name: value for name, value in asdict(self.pacs).items() if name in SETTINGS}
        return {
            "method": self.family,
            "model": self.model_name,
            "prompts": {name: prompt.record() for name, prompt in self.loaded_prompts.items()},
            "settings": settings if self.is_pacs else {"chains": self.chains} if self.sampler else {},
            "seed": self.seed,
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash of `record` for the results' keys. Prompts count by their text, not their version's name."""
        hashes = [prompt.hash for prompt in self.loaded_prompts.values()]
        return digest(self.record() | {"prompts": hashes})


def grid(
    methods: Sequence[str],
    *,
    models: Sequence[Model] = (),
    prompts: Mapping[str, Sequence[str]] | None = None,
    settings: Mapping[str, Sequence[Any]] | None = None,
    prompt_folder: str | Path | None = None,
    seed: int = 0,
) -> list[Variant]:
    """Return a variant for each combination of method, model, prompt versions and PACS settings.

    A method varies only in what it uses, so `strict` appears once however many models there are.

    Args:
        methods: Names in `METHODS`.
        models: The models to compare. With none, the embedded default is used.
        prompts: The versions to compare, by prompt name.
        settings: The values to compare, by the name of a PACS setting.
        prompt_folder: A folder of your own prompt files.
        seed: For sampling.

    Raises:
        WhysoError: A method is unknown, or no chosen method uses one of the prompts or settings.
    """
    bases = [Variant(method, prompt_folder=prompt_folder, seed=seed) for method in methods]
    prompts, settings = prompts or {}, settings or {}
    # An option that changed nothing would pass for a comparison that found no difference.
    used = sorted({name for base in bases for name in METHODS[base.family]})
    for name in prompts.keys() - set(used):
        raise WhysoError(f"No chosen method reads a prompt named {name!r}. They read: {', '.join(used) or 'none'}.")
    if settings and not any(base.is_pacs for base in bases):
        raise WhysoError("Settings are those of PACS. Add the method pacs, or leave them out.")
    return [
        replace(base, model=model, prompts=versions, settings=values)
        for base in bases
        for model in (models if models and base.family != "strict" else [None])
        for versions in _combinations({name: prompts[name] for name in METHODS[base.family] if name in prompts})
        for values in _combinations(settings if base.is_pacs else {})
    ]


def _combinations(options: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Yield each way to choose one value for every option."""
    return (dict(zip(options, values, strict=True)) for values in product(*options.values()))
