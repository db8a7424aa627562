"""The prefix-tree attention and the int8 layers, against transformers' own forward pass."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from whyso.models.embedded import int8
from whyso.models.embedded.hardware import native_precision, supports_int8
from whyso.models.embedded.loading import ARCHITECTURES
from whyso.models.embedded.network import Network, Span


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@torch.inference_mode()
def test_rows_that_share_slots_get_the_logits_of_separate_passes(architecture):
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        architecture,
        vocab_size=99,
        pad_token_id=0,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=4,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.2,
    )
    model = AutoModelForCausalLM.from_config(config).eval()
    shared, slots = torch.randint(99, (70,)).tolist(), torch.randperm(100).tolist()
    sequences = [[*shared, 5, 6], [*shared[:40], 7], [8]]
    expected = torch.stack([model(torch.tensor([tokens])).logits[0, -1] for tokens in sequences])

    network = Network(model, capacity=100)
    network.read([Span(shared[:30], slots[:30])])
    rest = Span([*shared[30:], 5, 6], slots[:72])
    network.read([rest, Span([7], [*slots[:40], slots[80]]), Span([8], [slots[81]])])
    torch.testing.assert_close(network.logits([slots[71], slots[80], slots[81]]), expected, atol=1e-4, rtol=0)


@pytest.fixture(params=["convolution", "matrix"])
def each_kernel(request, monkeypatch):
    if not supports_int8():
        pytest.skip("the 8-bit kernels are for x86")
    monkeypatch.setattr(int8, "_uses_convolution", lambda: request.param == "convolution")


@torch.inference_mode()
def test_int8_keeps_small_activations_beside_an_outlier(each_kernel):
    torch.manual_seed(0)
    dtype = getattr(torch, native_precision())
    model = torch.nn.Sequential(torch.nn.Linear(512, 96))
    model[0].weight[:, 3] = 0
    inputs = torch.randn(1, 5, 512)
    inputs[0, :, 3] = 60
    inputs[0, 4] = 0
    expected = model(inputs)
    int8.quantize(model, dtype)
    error = model(inputs.to(dtype)) - expected
    # Without the rotation, the step of 60/127 alone gives an error of 14%, and twice that with 7 bits.
    assert error.norm() / expected.norm() < 0.05


@torch.inference_mode()
def test_int8_sums_do_not_overflow_when_every_number_is_the_largest(each_kernel):
    # The rotation spreads the first number of a block evenly over the block.
    model = torch.nn.Sequential(torch.nn.Linear(128, 2, bias=False))
    inputs = torch.zeros(2, 128)
    inputs[:, 0] = torch.tensor([3.0, -3.0])
    model[0].weight[:] = inputs
    int8.quantize(model, torch.float32)
    torch.testing.assert_close(model(inputs), torch.tensor([[9.0, -9.0], [-9.0, 9.0]]))
