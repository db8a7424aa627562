"""Runs a transformers model over a prefix tree.

The new tokens of all rows go through the model as one flat sequence, without padding. Keys and
values live in one pool, a slot for each node of the tree, and a token attends to its ancestors' slots.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, PreTrainedModel

ATTENTION = "whyso_prefix_tree"
# Neighbouring rows attend together, so a prefix is fetched once for all of them. In a larger
# group each row would spend its time on the masked tokens of the others.
GROUP_TOKENS = 16
# A matrix kernel is compiled for each shape, so the number of keys is padded to a multiple of this.
KEY_BLOCK = 64


@dataclass(frozen=True)
class Span:
    """The last tokens of one row, which the network has not processed yet."""

    tokens: list[int]
    slots: Sequence[int]
    """The slots of the whole row, the last of which are for `tokens`."""

    @property
    def positions(self) -> range:
        return range(len(self.slots) - len(self.tokens), len(self.slots))


@dataclass(frozen=True)
class _Group:
    """Tokens that attend together: their place in the batch, the slots that any of them sees, and who sees which."""

    queries: slice
    slots: Tensor
    mask: Tensor


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    pool: Tensor,
    new_slots: Tensor,
    groups: list[_Group],
    **_: Any,
) -> tuple[Tensor, None]:
    """Compute one layer's attention: store the new keys and values in the pool, then attend group by group."""
    stored = pool[module.layer_idx]
    stored[:, new_slots] = torch.cat((key[0], value[0]))
    _batch, heads, _tokens, width = query.shape
    outputs = []
    for group in groups:
        keys, values = stored.index_select(1, group.slots).chunk(2)
        # Heads that share keys become extra queries of one head, so the keys are not repeated.
        queries = query[0, :, group.queries].reshape(len(keys), -1, width).contiguous()
        # On a CPU, two plain products are three times as fast as `scaled_dot_product_attention`.
        weights = torch.baddbmm(group.mask, queries, keys.mT, alpha=scaling).softmax(dim=-1)
        outputs.append((weights @ values).view(heads, -1, width).transpose(0, 1))
    return torch.cat(outputs)[None], None


AttentionInterface.register(ATTENTION, _attend)


class Network:
    """A transformers model whose key-value cache is a pool of `capacity` slots, shared by all rows."""

    def __init__(self, model: PreTrainedModel, capacity: int) -> None:
        model.set_attn_implementation(ATTENTION)
        config = model.config
        self.capacity = capacity
        self._model = model
        self._heads_per_key = config.num_attention_heads // config.num_key_value_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        shape = (config.num_hidden_layers, 2 * config.num_key_value_heads, capacity, width)
        self._pool = torch.empty(shape, dtype=model.dtype, device=model.device)
        # With each token's last hidden state kept, a sequence that is known needs no second pass.
        self._states = self._pool.new_empty(capacity, config.hidden_size)

    @torch.inference_mode()
    def read(self, spans: Sequence[Span]) -> None:
        """Run the spans' tokens through the model and fill their slots.

        Earlier slots must be filled, or be in `spans`.
        """
        new_slots = self._tensor([span.slots[position] for span in spans for position in span.positions])
        output = self._model.base_model(
            input_ids=self._tensor([token for span in spans for token in span.tokens])[None],
            position_ids=self._tensor([position for span in spans for position in span.positions])[None],
            use_cache=False,
            pool=self._pool,
            new_slots=new_slots,
            groups=list(self._groups(spans)),
        )
        self._states[new_slots] = output.last_hidden_state[0]

    @torch.inference_mode()
    def logits(self, slots: list[int]) -> Tensor:
        """Return, for each slot, the scores of the token that follows it."""
        logits: Tensor = self._model.get_submodule("lm_head")(self._states[self._tensor(slots)])
        return logits.cpu()

    def _tensor(self, numbers: list[int]) -> Tensor:
        return torch.tensor(numbers, device=self._pool.device)

    def _groups(self, spans: Sequence[Span]) -> Iterator[_Group]:
        """Split the new tokens into attention groups of neighbouring rows."""
        start = 0
        ancestries: list[np.ndarray] = []
        for span in spans:
            slots = np.asarray(span.slots)
            ancestries += [slots[: position + 1] for position in span.positions]
            if len(ancestries) >= GROUP_TOKENS or span is spans[-1]:
                yield self._group(start, ancestries)
                start += len(ancestries)
                ancestries = []

    def _group(self, start: int, ancestries: list[np.ndarray]) -> _Group:
        """Build the padded slot list and mask for tokens that each see the slots of their own ancestry."""
        visible = np.zeros((len(ancestries), self.capacity), dtype=bool)
        for row, ancestry in zip(visible, ancestries, strict=True):
            row[ancestry] = True
        slots = np.flatnonzero(visible.any(axis=0))
        padding = (0, -len(slots) % KEY_BLOCK)
        visible = np.pad(visible.take(slots, axis=1), ((0, 0), padding))
        slots = np.pad(slots, padding, mode="edge")
        mask = torch.where(torch.from_numpy(visible), 0.0, -torch.inf).to(self._pool)
        return _Group(
            queries=slice(start, start + len(ancestries)),
            slots=torch.from_numpy(slots).to(self._pool.device),
            mask=mask.repeat(self._heads_per_key, 1),
        )
