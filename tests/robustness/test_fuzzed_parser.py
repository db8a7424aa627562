"""Any text gives one of our errors, or a statement that prints back as itself."""

from contextlib import suppress

from hypothesis import assume, given
from hypothesis import strategies as st

from tests.logic.support import kb_with
from tests.robustness.fuzzing import FACTS, FORMULAS, STATEMENTS, TEXTS, examples, mistyped
from whyso import Reasoner, WhysoError
from whyso.checking import check
from whyso.errors import ParseError, ProofError
from whyso.kb.reader import read_text
from whyso.logic.names import atom, normalise
from whyso.logic.parser import parse_formula, parse_statement
from whyso.logic.printer import quote, show
from whyso.logic.tokens import plain_value


@examples(500)
@given(STATEMENTS | mistyped(STATEMENTS), st.booleans())
def test_a_statement_prints_back_on_one_line(count_case, text, query):
    try:
        statement = parse_statement(text, query=query)
    except ParseError:
        return
    printed = show(statement.content)
    assert printed.isprintable()
    assert parse_statement(printed, query=query).content == statement.content
    # A proof cites this text, and `audit` reads it again.
    assert parse_statement(statement.text, query=query).content == statement.content
    count_case(least=50)


@examples(300)
@given(TEXTS, TEXTS)
def test_any_name_survives_quoting_and_printing(count_case, predicate, name):
    try:
        fact = parse_formula(f"{quote(predicate)}({quote(name)})")
    except ParseError:
        assume(False)
    assert fact == atom(normalise(predicate), [plain_value(normalise(name))])
    assert parse_formula(show(fact)) == fact
    count_case(least=100)


def contents(text):
    try:
        document = read_text(text, "test.kb")
    except ParseError as error:
        return error.line, error.problem
    comments = {line: comment for line, comment in document.comments.items() if comment}
    return document.facts, document.types, comments, [each.content for each in document.statements]


@examples(400)
@given(st.lists(st.builds("{}{}".format, FACTS | mistyped(FACTS), st.sampled_from(["", ".", " # a)"])), max_size=2))
def test_the_fast_path_reads_a_file_as_the_grammar_does(lines):
    text = "\n".join(lines).replace("\r", "\n")
    # A tab keeps a line off the fast path, and means nothing to the grammar.
    assert contents(text) == contents("\t" + text.replace("\n", "\n\t"))


@examples(200)
@given(
    STATEMENTS,
    FORMULAS | st.sampled_from(["p(?v)", "~p(Ann)", "q(?v, ?x)"]),
    st.sampled_from(["kb", "given", "assumed"]),
)
def test_a_question_gives_our_error_or_an_answer_that_stands(count_case, statement, query, place):
    facts = "unique r/2\np(Ann)\nq(Ann, Bob)\nr(Bob, 2)\nr(Ann, 2027-01-31)\no in orders -> p(o)\n"
    with suppress(WhysoError):
        try:
            orders = {"W1": {"gift": True, "items": [1, 1], "f": [{"f": 2}]}, "Ann": {"f": None}}
            asked = Reasoner(kb_with(facts + statement * (place == "kb"), orders=orders), mode="strict")
            answer = asked.ask(query, **({} if place == "kb" else {place: [statement]}))
        except ProofError as error:
            raise AssertionError("the prover built a wrong proof") from error
        assert check(asked.kb).to_json()
        assert str(answer)
        assert asked.audit(answer.to_json()) == []
        count_case(least=20)
