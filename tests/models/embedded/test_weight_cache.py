"""Whatever happens to the saved int8 layers, a model gives the logits that it gives without them."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from tokenizers import Tokenizer, models
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

from whyso.models import hub
from whyso.models.embedded import hardware, int8, weight_cache
from whyso.models.embedded.loading import load_model

pytestmark = pytest.mark.skipif(not hardware.supports_int8(), reason="the 8-bit kernels are for x86")
LAYERS = 8


def save_model(folder, seed):
    torch.manual_seed(seed)
    sizes = {"vocab_size": 99, "hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4}
    config = LlamaConfig(**sizes, num_hidden_layers=1, tie_word_embeddings=True)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    words = Tokenizer(models.WordLevel({"a": 0}, unk_token="a"))
    PreTrainedTokenizerFast(tokenizer_object=words, chat_template="a").save_pretrained(folder)


@pytest.fixture
def folder(tmp_path):
    save_model(tmp_path / "model", seed=0)
    return tmp_path / "model"


@pytest.fixture
def start(folder, monkeypatch):
    """Loads the model, and returns its logits and how many layers had to be rounded."""
    calls, round_weights = [], int8.round_weights
    monkeypatch.setattr(int8, "round_weights", lambda weight: calls.append(1) or round_weights(weight))

    def start(precision=None):
        calls.clear()
        model, _ = load_model(str(folder), precision)
        with torch.inference_mode():
            return model(torch.tensor([[3, 1, 4, 15]])).logits.flatten().tolist(), len(calls)

    return start


def saved(cache):
    return sorted(cache.glob("int8/*/*"))


@pytest.mark.parametrize("convolution", [True, False])
def test_a_second_start_rounds_nothing(start, isolated_cache, monkeypatch, convolution):
    monkeypatch.setattr(int8, "_uses_convolution", lambda: convolution)
    logits, rounded = start()
    assert rounded == len(saved(isolated_cache)) == LAYERS
    assert start() == (logits, 0)
    assert logits == pytest.approx(start("float32")[0], abs=0.05)
    assert os.name != "posix" or {file.stat().st_mode & 0o777 for file in saved(isolated_cache)} == {0o600}


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda raw: b"", id="empty"),
        pytest.param(lambda raw: raw[: len(raw) // 2], id="half written"),
        pytest.param(lambda raw: raw + b"\0", id="too long"),
        pytest.param(lambda raw: bytes(len(raw)), id="zeros"),
        pytest.param(lambda raw: bytes([raw[0] ^ 1]) + raw[1:], id="a bit of a scale"),
        pytest.param(lambda raw: raw[:-99] + bytes([raw[-99] ^ 1]) + raw[-98:], id="a bit of a weight"),
    ],
)
def test_a_damaged_layer_is_made_again(start, isolated_cache, damage):
    logits, _ = start()
    file = saved(isolated_cache)[0]
    file.write_bytes(damage(file.read_bytes()))
    assert start() == (logits, 1)
    assert start() == (logits, 0)


def test_another_process_uses_the_saved_layers(start, folder):
    code = "import sys; from whyso.models.embedded.loading import load_model; load_model(sys.argv[1], None)"
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    assert start()[1] == 0


def test_another_layers_file_is_not_used(start, isolated_cache):
    logits, _ = start()
    shutil.copy(*isolated_cache.glob("int8/*/*[kv]_proj"))
    assert start() == (logits, 1)


def test_new_weights_of_the_same_size_and_date_replace_the_saved_ones(start, folder, isolated_cache):
    old, _ = start()
    times = {file: file.stat().st_mtime_ns for file in folder.iterdir()}
    save_model(folder, seed=1)
    for file, time in times.items():
        os.utime(file, ns=(time, time))
    new, rounded = start()
    assert new != old
    assert rounded == len(saved(isolated_cache)) == LAYERS


def test_a_downloaded_models_revision_is_its_commit(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--some--model"
    (repository / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40):
        (repository / "snapshots" / commit).mkdir(parents=True)
        (repository / "snapshots" / commit / "config.json").write_text("{}")
        (repository / "refs" / "main").write_text(commit)
        assert commit in hub.revision_of("some/model")


def test_another_format_or_packed_layout_is_not_used(start, monkeypatch):
    logits, _ = start()
    monkeypatch.setattr(int8, "FORMAT", 0)
    assert start() == (logits, LAYERS)
    convolution = int8._uses_convolution()
    monkeypatch.setattr(int8, "_uses_convolution", lambda: not convolution)
    assert start() == (pytest.approx(logits, abs=0.02), LAYERS)


def test_a_full_or_unwritable_disk_keeps_no_file(start, isolated_cache, folder, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=weight_cache.SPARE_BYTES))
        nearly_full = start()
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.replace", fail)
        full = start()
    with monkeypatch.context() as patch:
        patch.setenv("WHYSO_CACHE", str(folder / "config.json" / "not a folder"))
        unwritable = start()
    assert saved(isolated_cache) == []
    assert nearly_full == full == unwritable == start()


def test_the_draft_of_a_killed_start_is_removed(start, isolated_cache):
    start()
    (saved(isolated_cache)[0].parent / ".lm_head.0123.tmp").write_bytes(b"half")
    start()
    assert len(saved(isolated_cache)) == LAYERS


def test_starts_at_the_same_time_get_the_same_weights(folder):
    weight = torch.randn(96, 64)

    def outputs(_):
        rounded = weight_cache.WeightCache(str(folder)).rounded("layer", weight)
        return int8.Int8Linear(rounded, None, int8.InputRounder())(weight)

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(outputs, range(12))
    assert all(torch.equal(first, other) for other in others)
