"""`whyso demo`: ask four questions of a small bundled KB."""

import argparse
from importlib.resources import files

from whyso.cli import options
from whyso.cli.ask import describe
from whyso.kb.base import KnowledgeBase
from whyso.reasoner import Reasoner

_QUESTIONS = [
    '"is connected by land to"(Portugal, France)',
    '"has an ocean beach"(Vienna)',
    '"one can take a road trip between _ and _"(Lisbon, Vienna)',
    '"one can drive between _ and _"(Dublin, Lisbon)',
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_models(parser)


def run(arguments: argparse.Namespace) -> int:
    text = files("whyso").joinpath("examples", "travel.kb").read_text("utf-8")
    kb = KnowledgeBase.from_text(text, "travel.kb")
    reasoner = Reasoner(kb, model=arguments.model, entailment=arguments.entailment)
    for question in _QUESTIONS:
        print(describe(reasoner.ask(question)), end="\n\n", flush=True)
    return 0
