"""Concurrent first questions load several models at once."""

import subprocess
import sys

import pytest

CODE = """
from concurrent.futures import ThreadPoolExecutor
from whyso.deadline import Deadline
from whyso.models.entailment import load_entailment
from whyso.models.sampling import load_sampler

entailment, chat = load_entailment(None), load_sampler("local:HuggingFaceTB/SmolLM2-135M-Instruct")
with ThreadPoolExecutor() as pool:
    nearest = pool.submit(entailment.nearest, "a dog", ["a tax form", "a puppy"], 1, Deadline())
    pool.submit(chat.load).result()
print(*nearest.result())
"""


@pytest.mark.real_model
def test_two_threads_may_be_the_first_to_need_transformers():
    assert subprocess.run([sys.executable, "-c", CODE], capture_output=True, text=True).stdout == "1\n"
