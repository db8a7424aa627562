"""The local back end, on tiny networks with random weights."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification, PreTrainedTokenizerFast

from whyso import Reasoner
from whyso.cli import main
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import LimitError, ModelError
from whyso.models.entailment import DEFAULT_NLI, load_entailment, local
from whyso.models.entailment.local import LocalEntailment
from whyso.models.entailment.networks import Classifier

WORDS = ["[PAD]", "[UNK]", "X", "is", "a", "dog", "cat", "animal", "."]
PAIRS = [("X is a dog " * repeats, "X is a animal .") for repeats in (3, 1, 9, 2)]


def save_model(folder, labels, seed=0):
    torch.manual_seed(seed)
    config = DebertaV2Config(
        vocab_size=len(WORDS),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        relative_attention=True,
        position_buckets=32,
        pos_att_type=["c2p", "p2c"],
        share_att_key=True,
        initializer_range=0.3,
        pooler_hidden_size=32,
        id2label=dict(enumerate(labels)),
    )
    model = DebertaV2ForSequenceClassification(config).eval()
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    with torch.inference_mode():
        return [model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0].tolist() for pair in PAIRS]


@pytest.fixture
def folder(tmp_path):
    save_model(tmp_path, ["entailment", "neutral", "contradiction"])
    return str(tmp_path)


@pytest.mark.parametrize(
    ("labels", "entails", "contradicts"),
    [(["CONTRADICTION", "NEUTRAL", "ENTAILMENT"], 2, 0), (["not_entailment", "entailment"], 1, None)],
)
@pytest.mark.parametrize("pairs", [PAIRS, PAIRS[:2]], ids=["long", "short"])
def test_batches_agree_with_plain_transformers(tmp_path, labels, entails, contradicts, pairs):
    rows = save_model(tmp_path, labels)
    judgements = LocalEntailment(str(tmp_path), precision="float32").judge(pairs, Deadline())
    for judgement, row in zip(judgements, rows[: len(pairs)], strict=True):
        assert judgement == pytest.approx((row[entails], 0 if contradicts is None else row[contradicts]), abs=1e-4)


def test_loading_prints_nothing(folder, capfd):
    capfd.readouterr()
    LocalEntailment(folder).judge(PAIRS, Deadline())
    assert capfd.readouterr() == ("", "")


def test_a_retrained_folder_is_not_answered_from_the_cache(folder):
    before = LocalEntailment(folder).judge(PAIRS, Deadline())
    save_model(folder, ["entailment", "neutral", "contradiction"], seed=1)
    assert LocalEntailment(folder).judge(PAIRS, Deadline()) != before


def test_a_cached_question_imports_no_torch(folder):
    Reasoner(model=f"local:{folder}").ask("animal(Rex)", given=["dog(Rex)"])
    script = f"""
import sys, whyso
whyso.Reasoner(model={f"local:{folder}"!r}).ask("animal(Rex)", given=["dog(Rex)"])
assert "whyso.models.entailment" in sys.modules and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_score_a_pair_once(folder, monkeypatch):
    scored, score = [], Classifier.__call__
    monkeypatch.setattr(Classifier, "__call__", lambda self, pairs: scored.extend(pairs) or score(self, pairs))
    model = LocalEntailment(folder)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: model.judge(PAIRS, Deadline()), range(12)))
    assert all(each == results[0] for each in results)
    assert sorted(scored) == sorted(PAIRS)


def test_waiting_for_a_turn_ends_at_the_deadline(folder, monkeypatch):
    started, finish = Event(), Event()
    monkeypatch.setattr(Classifier, "__call__", lambda *_: (started.set(), finish.wait(), [(1.0, 0.0)])[-1])
    model = LocalEntailment(folder)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(model.judge, PAIRS[:1], Deadline())
        started.wait()
        try:
            with pytest.raises(OutOfTime):
                model.judge(PAIRS[1:], Deadline(0.1))
        finally:
            finish.set()


def test_a_pair_too_long_to_read_is_refused(folder):
    with pytest.raises(LimitError, match="Shorten"):
        LocalEntailment(folder).judge([("X is a dog " * 200, "X")], Deadline())


def test_without_the_embedder_no_candidate_is_left_out(folder, tmp_path_factory, caplog):
    model = LocalEntailment(folder, embedder=str(tmp_path_factory.mktemp("empty")))
    assert [model.nearest("X", ["a", "b", "c"], 1, Deadline()) for _ in range(2)] == [[0, 1, 2]] * 2
    assert caplog.text.count("slower") == 1


def test_the_choice_of_model(folder, tmp_path_factory):
    chat = tmp_path_factory.mktemp("chat")
    (chat / "config.json").write_text('{"architectures": ["LlamaForCausalLM"]}')
    assert load_entailment(None, None).name == DEFAULT_NLI
    assert load_entailment(None, f"local:{folder}").name == folder
    assert load_entailment(None, f"local:{chat}").name == DEFAULT_NLI
    assert load_entailment(folder, "openai:never-called").name == folder
    assert load_entailment(f"local:{chat}", None).name == f"local:{chat}"


def test_a_classifier_of_something_else_is_refused(tmp_path):
    save_model(tmp_path, ["negative", "positive"])
    with pytest.raises(ModelError, match="id2label"):
        LocalEntailment(str(tmp_path)).judge(PAIRS, Deadline())


@pytest.mark.parametrize("damaged", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_model_that_cannot_load_is_one_line_and_no_verdict(folder, tmp_path, capsys, damaged):
    (tmp_path / damaged).write_bytes(b"cut")
    capsys.readouterr()
    assert main(["ask", "animal(Rex)", "--given", "dog(Rex)", "--entailment", folder]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.count("\n") == 1
    assert "local:FOLDER" in printed.err


def test_without_torch_the_error_gives_the_install_command(folder, monkeypatch):
    model = LocalEntailment(folder)
    monkeypatch.setattr(local, "find_spec", lambda _: None)
    with pytest.raises(ModelError, match=r"--model.*pip install"):
        Reasoner(entailment=model).ask("animal(Rex)", given=["dog(Rex)"])
