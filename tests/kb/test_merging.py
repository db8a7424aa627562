"""Tables checked against each other: the parts of one table, and columns that two kinds of table share."""

from pathlib import Path

import pytest

from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.kb.export import to_text
from whyso.kb.merging import Merged
from whyso.kb.tables import from_rows, parse_table
from whyso.logic.formulas import Signature
from whyso.tools.trusted import TrustedFacts

CLAIMS = "No,Amount,Flagged\nA1,50,no\n"


def reconcile(documents):
    return Merged(documents).documents


def table(name, text):
    return parse_table(text, Path(name))


@pytest.mark.parametrize(
    "name", ["b/claims.csv", "Claims.tsv", "claims (1).csv", "claims - Copy (2).csv", "claims copy.csv"]
)
def test_parts_are_one_table(name):
    kb = KnowledgeBase([table("claims.csv", CLAIMS), table(name, "No,Amount,Flagged\n\nB1,20,yes\n")])
    fact = kb.fact(Signature("claims", 1), ("B1",))
    assert fact.place == f"{name}:3"
    with pytest.raises(WhysoError, match=r":2: the key A1 is repeated from claims\.csv:2"):
        KnowledgeBase([table("claims.csv", CLAIMS), table(name, CLAIMS)])


@pytest.mark.parametrize("name", ["claims (2026).csv", "hard copy.csv"])
def test_other_names_are_not_copies(name):
    documents = [table("claims.csv", CLAIMS), table(name, CLAIMS)]
    assert all(after is before for after, before in zip(reconcile(documents), documents, strict=True))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (CLAIMS, "No,Flagged\nB1,1\nB2,0", "yes/no cells in the first and number cells"),
        (CLAIMS, "No,Amount\nB1,fifty", "number cells in the first and text cells"),
        (CLAIMS, "Amount,No\n7,B1", "is the key only in the second"),
        ("subject,predicate,object\nAnn,paid,40", "subject,predicate,object\nAnn,paid,40", "this row is repeated"),
    ],
)
def test_parts_that_do_not_fit_together(first, second, message):
    with pytest.raises(WhysoError, match=message):
        reconcile([table("a/claims.csv", first), table("b/claims.csv", second)])


def test_lists_may_overlap_and_codes_may_be_numbers():
    assert reconcile([table("a/ban.csv", "Name\nAcme"), table("b/ban.csv", "Name\nAcme")])
    assert reconcile([table("a/shop.csv", "Name,Zip\nAcme,02139"), table("b/shop.csv", "Name,Zip\nZed,10001")])


def test_a_column_that_one_part_lacks_is_empty_there():
    documents = [table("a/claims.csv", CLAIMS), table("b/claims.csv", "No\nB1\n")]
    originals = list(map(to_text, documents))
    blanks = reconcile(documents)[1].blanks
    assert blanks == {Signature("amount", 2): {("B1", None): 2}, Signature("flagged", 1): {("B1",): 2}}
    assert list(map(to_text, documents)) == originals


def test_a_host_may_repeat_or_extend_a_stored_row_but_not_contradict_it():
    stored = table("claims.csv", CLAIMS)
    assert not any(
        each.blanks for each in reconcile([stored, from_rows("claims", [{"No": "A1", "Amount": 50, "By": "Ann"}])])
    )
    with pytest.raises(WhysoError, match="with another 'Amount'"):
        reconcile([stored, from_rows("claims", [{"No": "A1", "Amount": 51}])])


def test_cells_of_a_shared_column_are_withdrawn_unless_they_agree():
    documents = [
        table("order.csv", "id,approved\n1,\n2,yes\n3,no"),
        table("vendor.csv", "id,approved\n1,yes\n2,yes\n3,yes"),
    ]
    originals, approved = list(map(to_text, documents)), Signature("approved", 1)
    for document in reconcile(documents):
        assert list(document.facts[approved]) == [(2,)] and not document.facts.get(approved.opposite())
        assert set(document.blanks[approved]) == {(1,), (3,)}
        assert "empty for 1 in order.csv, but yes in vendor.csv" in document.blank_reasons[approved, (1,)]
    assert list(map(to_text, documents)) == originals


def test_a_hooks_empty_tables_are_sources_and_are_told_apart():
    trusted = TrustedFacts(Reasoner(KnowledgeBase(), mode="strict"), lambda name: {name: []})
    for name in ("bans", "holds"):
        assert [document.tables for document in trusted.scope(name).reasoner.kb.documents] == [{name}]
