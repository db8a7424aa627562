import pytest
import torch

from whyso.models.embedded import hardware


@pytest.mark.parametrize(
    ("gpus", "features", "expected"),
    [
        ([], ["avx2"], ("cpu", "float32", True)),
        ([], ["avx2", "avx512_vnni", "avx512_bf16"], ("cpu", "bfloat16", True)),
        ([], ["neon"], ("cpu", "float32", False)),
        (["mps"], ["neon"], ("mps", "bfloat16", False)),
        (["cuda"], ["avx2"], ("cuda", "bfloat16", False)),
    ],
)
def test_the_device_and_the_precision_follow_the_machine(monkeypatch, gpus, features, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in gpus)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in gpus)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    assert (hardware.device(), hardware.native_precision(), hardware.supports_int8()) == expected
