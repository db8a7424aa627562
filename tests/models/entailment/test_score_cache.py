"""The cache of judgements saves work, and can never change an answer."""

import os
import random
import stat
import subprocess
import sys

import pytest

from whyso.models.entailment.score_cache import ScoreCache

PAIRS = [(f"Ottoline owes {number}.", "Ottoline is in debt.") for number in range(60)]


class Model:
    def __init__(self):
        self.asked = []

    def __call__(self, pairs):
        self.asked += pairs
        return [(len(first) / 100, int(first.split()[-1][:-1]) / 100) for first, _ in pairs]


EXPECTED = dict(zip(PAIRS, Model()(PAIRS), strict=True))


def asked_by_a_new_cache(name="model"):
    model = Model()
    assert ScoreCache(name).completed(PAIRS + PAIRS, model) == EXPECTED
    return len(model.asked)


def test_a_pair_is_scored_once_for_each_model():
    assert [asked_by_a_new_cache(name) for name in ("model", "model", "other")] == [60, 0, 60]


def test_the_file_is_private_and_holds_no_sentence(isolated_cache):
    asked_by_a_new_cache()
    [file] = isolated_cache.iterdir()
    assert b"Ottoline" not in file.read_bytes()
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_model_without_a_lasting_name_stays_off_the_disk(isolated_cache):
    asked_by_a_new_cache(None)
    assert list(isolated_cache.iterdir()) == []


@pytest.mark.parametrize("seed", range(25))
def test_damage_never_changes_a_score(isolated_cache, seed):
    asked_by_a_new_cache()
    [file] = isolated_cache.iterdir()
    content, chance = bytearray(file.read_bytes()), random.Random(seed)
    for _ in range(20):
        content[chance.randrange(len(content))] = chance.randrange(256)
    file.write_bytes(content[: chance.choice([len(content), len(content) // 2])])
    asked_by_a_new_cache()


def test_a_file_that_is_no_database_is_replaced(isolated_cache):
    asked_by_a_new_cache()
    [file] = isolated_cache.iterdir()
    file.write_text("not a database" * 100)
    assert [asked_by_a_new_cache(), asked_by_a_new_cache()] == [60, 0]


def test_an_unwritable_folder_leaves_the_memory(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WHYSO_CACHE", str(tmp_path / "file" / "cache"))
    cache, model = ScoreCache("model"), Model()
    assert cache.completed(PAIRS, model) == cache.completed(PAIRS, model) == EXPECTED
    assert len(model.asked) == 60


def test_processes_share_the_file():
    script = """
from whyso.models.entailment.score_cache import ScoreCache
for number in range(100):
    pair = str(number), ""
    assert ScoreCache("model").completed([pair], lambda _: [(float(number),)]) == {pair: (number,)}
"""
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [each.wait() for each in processes] == [0, 0, 0]
    assert ScoreCache("model").known([("99", "")]) == {("99", ""): (99.0,)}
