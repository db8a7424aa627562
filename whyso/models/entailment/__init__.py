"""The models that bridge: an NLI model on this machine, or a chat model."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from whyso.models.entailment.local import LocalEntailment, is_classifier
from whyso.prover.entailment import Entailment

if TYPE_CHECKING:
    from whyso.models.sampling import Model

DEFAULT_NLI = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"


def load_entailment(
    choice: "Entailment | Model" = None,
    chat_model: "Model" = None,
    *,
    prompts: Mapping[str, str] | None = None,
    prompt_folder: str | Path | None = None,
) -> Entailment:
    """Return the entailment model that `choice` names, or else the one that suits `chat_model`.

    A hosted chat model bridges by itself. One on this machine leaves it to the default NLI model, which is faster and
    more accurate. No weights load until a judgement needs them. Only a chat model reads `prompts` (versions by name)
    and `prompt_folder`.
    """
    if isinstance(choice, Entailment):
        return choice
    model = chat_model if choice is None else choice
    if model is None:
        return _shared_nli(DEFAULT_NLI)
    if isinstance(choice, str) and ":" not in choice:
        model = f"local:{choice}"
    name = model if isinstance(model, str) else str(getattr(model, "name", ""))
    if name.startswith("local:"):
        if is_classifier(source := name.removeprefix("local:")):
            return _shared_nli(source)
        if choice is None:
            return _shared_nli(DEFAULT_NLI)
    from whyso.models.entailment.chat import ChatEntailment

    return ChatEntailment(model, prompts=prompts, prompt_folder=prompt_folder)


@cache
def _shared_nli(source: str) -> Entailment:
    """Return the process's one instance of this NLI model, so that its weights are loaded once."""
    return LocalEntailment(source)
