"""The models that bridge: an NLI model on this machine."""

from functools import cache
from typing import TYPE_CHECKING

from whyso.errors import MissingExtraError
from whyso.prover.entailment import Entailment

if TYPE_CHECKING:
    from whyso.models.sampling import Model

DEFAULT_NLI = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"


def load_entailment(choice: "Entailment | Model", chat_model: "Model") -> Entailment:
    if isinstance(choice, Entailment):
        return choice
    return _shared_nli(choice.removeprefix("local:") if isinstance(choice, str) else DEFAULT_NLI)


@cache
def _shared_nli(source: str) -> Entailment:
    try:
        from whyso.models.entailment.nli import NliModel
    except ImportError:
        raise MissingExtraError("Bridging on this machine", "local") from None
    return NliModel(source)
