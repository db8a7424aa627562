"""Wrote the folder `files`, with scripted models. It runs only on release 0.1.0, from a checkout of that release:

cd EMPTY_FOLDER && PYTHONPATH=CHECKOUT python write.py
"""

import json
from datetime import date
from pathlib import Path

from tests.documents.scripted import drafted
from tests.english.scripts import Believer as Paraphraser
from tests.english.scripts import Writer
from tests.evals.scripted import always
from tests.pacs.reasoners import Reasoners, thought

from tests.bridging.support import Scripted as Believer
from whyso import Reasoner
from whyso.cli import main
from whyso.evals import evaluate, grid, load_cases
from whyso.prompts.loader import list_prompts

TODAY = date(2027, 1, 31)
DOCUMENT = {
    "Every owl hunts at night.": 'owl(x) -> "hunts at night"(x)',
    "Hoot is an owl.": "owl(Hoot)",
    "A bird of more than 2 kg is heavy.": "weight(b, n) & n > 2 -> heavy(b)",
    "This guide is for visitors.": "none",
}
CASES = [
    {"id": "rex", "query": "barks(Rex)", "premises": ["canine(Rex)", "dog(x) -> barks(x)"], "expected": True},
    {"id": "fido", "query": "barks(Fido)", "premises": ["canine(Fido)", "dog(x) -> ~barks(x)"], "expected": False},
]

Path("kb").mkdir()
Path("kb/zoo.kb").write_text("puppy(Rex)\ndog(x) -> barks(x)\nkitten(Tom)\ncat(x) -> purrs(x)\nweight(Hoot, 3)\n")
Path("kb/drafted.kb").write_text(drafted(DOCUMENT)["text"])
believer = Believer({("puppy", "dog"): 0.95, ("kitten", "cat"): 0.9})
voter = Reasoners(lambda *_: thought("canine(x) -> dog(x)"))
bridged = Reasoner("kb", entailment=believer, today=TODAY)
bridged.repairs.accept("kitten(x) -> cat(x)")
bridged.repairs.reject("puppy(x) -> cat(x)")
reader = Writer('Claim: Hoot hunts at night.\nLogic: "hunts at night"("Hoot")')
answers = [
    *map(bridged.ask, ["barks(Rex)", "purrs(Tom)", "heavy(Hoot)", '"hunts at night"(?x)']),
    Reasoner("kb", model=reader, entailment=Paraphraser(), today=TODAY).ask("Does Hoot hunt at night?"),
    Reasoner("kb", model=voter, mode="abduce", entailment=Believer(), today=TODAY).ask(
        "barks(Bo)", given=["canine(Bo)"]
    ),
]
Path("answers.jsonl").write_text("".join(json.dumps(each.to_json()) + "\n" for each in answers))

for name in {each.name for each in list_prompts()}:
    main(["prompts", "copy", name, "--to", "prompts"])

Path("cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in CASES))
variants = [*grid(["cot"], models=[always("A canine barks.\nAnswer: true")]), *grid(["pacs"], models=[voter])]
evaluate(load_cases("cases.jsonl"), variants, run="run")
