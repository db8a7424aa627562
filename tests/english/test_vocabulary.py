import gc
import sqlite3
import weakref
from contextlib import closing
from random import Random

import pytest

from tests.english.support import KB
from whyso import KnowledgeBase
from whyso.english.listing import listing
from whyso.english.vocabulary import Vocabulary
from whyso.kb.document import TableShape
from whyso.kb.reader import read_text
from whyso.logic.parser import parse_query
from whyso.prover.explain.unknown_terms import unknown_terms

WORDS = Vocabulary(KnowledgeBase.from_text(f'{KB}"sea lion": animal\nlion: animal\nOf: city\nwolf: animal'))


def values(text):
    return [each.values for each in WORDS.mentions(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Of sea lions and wolves", [("sea lion",), ("wolf",)]),
        ("KRAKOW's coast, or that of Of", [("Kraków",), ("Of",)]),
        ("Springfield or berlin", [("Springfield, Ohio", "Springfield, Oregon"), ("berlin", "Berlin")]),
        ("EXP-1 but not EXP-12 or X-EXP-2", [("EXP-1",)]),
    ],
)
def test_mentions(text, expected):
    assert values(text) == expected


def test_a_predicate_comes_with_its_types_and_an_example():
    coast, *_ = WORDS.relevant("Which towns lie on coasts?")
    assert (coast.usage, coast.sentence) == ('"is on the coast"(city)', "_ is on the coast")
    assert coast.example == '"is on the coast"(Lisbon)'
    assert WORDS.fits("Berlin", coast, 0) and not WORDS.fits("berlin", coast, 0)
    assert WORDS.relevant("the amounts", 1)[0].sentence == "the amount of _ is _"
    assert WORDS.relevant("wheel", 1)[0].usage == '"has wheels"(vehicle)'


def test_one_predicate_is_found_among_thousands_by_its_words_or_its_meaning():
    kb = KnowledgeBase.from_text(
        "\n".join(f'"has feature {at}"(Thing{at})' for at in range(2000)) + '\n"can drive"(Ann)'
    )
    vocabulary = Vocabulary(kb)

    def nearest(text, sentences, most):
        return [sentences.index("X can drive")]

    assert [each.spelling for each in vocabulary.relevant("Who is driving?", 1)] == ["can drive"]
    assert [each.spelling for each in vocabulary.relevant("Is Ann a motorist?", 1, nearest)] == ["can drive"]


def test_a_shortened_name_finds_the_full_one():
    assert unknown_terms(KnowledgeBase.from_text('coin("Japanese yen")'), [parse_query("coin(yen)")]) == [
        {"kind": "name", "name": "yen", "closest": ["Japanese yen"]}
    ]


def test_premises_add_words_for_one_question_only():
    own = Vocabulary(WORDS.kb, ["Zed: pilot", "pilot(x) -> flies(x)", "not logic at all"])
    assert own.relevant("Does Zed fly? He flies.", 1)[0].usage == "flies(pilot)" and own.mentions("zed")
    assert not Vocabulary(WORDS.kb).mentions("Zed")


def test_the_index_does_not_keep_an_old_kb_alive():
    kb = KnowledgeBase.from_text(KB)
    assert Vocabulary(kb).mentions("Lisbon")
    reference = weakref.ref(kb)
    del kb
    gc.collect()
    assert reference() is None


RULES = """
owner(o, u) & vip(u) -> served(o, u)
due(o, d) & e = d + 1 -> next(o, e)
orders(o) -> thing(o) where o: orders
watched(ann)
owner(o, ann) -> held(o, ann)
"""


def described(kb):
    vocabulary = Vocabulary(kb)
    return listing(vocabulary, with_samples=True).text, vocabulary.predicates


def test_what_was_learnt_for_one_users_rows_changes_nothing_for_anothers():
    policy, chance, rulebooks = KnowledgeBase.from_text(RULES), Random(0), set()
    for _ in range(40):
        dues = chance.choices(["3", "2027-01-05", "soon"], k=3)
        facts = [f"due(O{number}, {due})" for number, due in enumerate(dues)]
        facts += chance.sample(["O1: orders", "ann: staff", "bob: staff", "owner(O1, ann)", "owner(O2, 4)"], 4)
        rows = read_text("\n".join(facts), "rows")
        rows.shape = TableShape("rows", "hook", (), {}, frozenset())
        shared = policy.with_documents(rows)
        rulebooks.add(shared.rulebook)
        assert described(shared) == described(KnowledgeBase([*policy.documents, rows]))
    assert len(rulebooks) <= 2


def test_samples_of_a_database_share_the_rules_unless_their_rows_respell_a_name(tmp_path):
    def write(script):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            connection.executescript(script)

    write("create table orders(id text primary key, owner text); insert into orders values ('O1', 'bob')")
    (tmp_path / "rules.kb").write_text("owner(o, ann) -> held(o, ann)")
    kb = KnowledgeBase.load(tmp_path / "rules.kb", f"sqlite:///{tmp_path}/shop.db")
    assert Vocabulary(kb).kb.rulebook is kb.rulebook
    write("insert into orders values ('O2', 'Ann')")
    first, second = Vocabulary(kb).kb, Vocabulary(kb).kb
    assert first.rulebook is second.rulebook and first.names_in_rules == {"Ann"}
