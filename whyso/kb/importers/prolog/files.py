"""One Prolog or Datalog file: its ground facts, its other clauses, and what its directives change."""

import re
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from whyso.errors import ParseError, WhysoError
from whyso.kb.decoding import decode
from whyso.kb.document import Document
from whyso.kb.importers import Source
from whyso.kb.importers.assembly import leave_out, some
from whyso.kb.importers.prolog.dialects import dialect_named, read_constant
from whyso.kb.importers.prolog.directives import LINE_DIRECTIVE, Directives, obey, obey_line
from whyso.kb.importers.prolog.syntax import BadSyntax, TermReader, Token, clause_tokens
from whyso.kb.importers.prolog.terms import Compound, Constant, Functor, Term, arguments, functor, items, subterms
from whyso.kb.reader import Memo
from whyso.logic.formulas import Var
from whyso.logic.printer import quote
from whyso.logic.tokens import BadToken

_DECLARATION = re.compile(r"^[ \t]*\.decl\s", re.MULTILINE)
# Perl, qmake and ProGuard use Prolog's suffixes.
_OTHER_LANGUAGE = re.compile(
    r"\A#!.*perl|^(?:use [\w:]+[^\n(]*;|my [$@%(]|(?:QT|TEMPLATE|SOURCES|CONFIG) *\+?=|-keep\w* )", re.MULTILINE
)
_EXPANSIONS = ("term_expansion", "goal_expansion")
_NO_PLAIN_FACTS = {"not", *_EXPANSIONS}
_AGGREGATE = "it has an aggregate or a choice. Write it in a .kb file, with count, sum or |"


class PrologSentence(NamedTuple):
    head: Term
    body: Term
    line: int
    text: str
    comment: str
    # Why it is left out, if that is plain already.
    problem: str = ""


@dataclass
class File:
    document: Document
    dialect: str
    directives: Directives = field(default_factory=Directives)
    facts: dict[Functor, dict[tuple[Constant, ...], int]] = field(default_factory=dict)
    sentences: list[PrologSentence] = field(default_factory=list)


def read_file(source: Source) -> File:
    text = decode(source.raw, source.name).replace("\r\n", "\n").replace("\r", "\n")
    dialect = "souffle" if source.format == "datalog" and _DECLARATION.search(text) else source.format
    file = File(Document(source.name), dialect)
    try:
        _Scanner(text, file).scan()
    except BadSyntax as error:
        if source.may_be_unrelated and _OTHER_LANGUAGE.search(text):
            reason = "it is a Perl script or a build file, and not Prolog"
            leave_out((file := File(Document(source.name), dialect)).document, 1, "the whole file", reason)
            return file
        start = text.rfind("\n", 0, error.position) + 1
        raise ParseError(
            f"this is not {dialect.capitalize()} that Whyso reads: {error.problem}",
            source=source.name,
            line=text.count("\n", 0, start) + 1,
            column=error.position - start + 1,
            text=text[start:].partition("\n")[0],
        ) from None
    return file


def has_cut(body: Term) -> bool:
    return "!" in items(body, ",", ";", "->", "*->", ":")


class _Scanner:
    def __init__(self, text: str, file: File) -> None:
        self._text, self._file = text, file
        self._dialect = dialect_named(file.dialect)
        self._reader = TermReader(self._dialect)
        self._line, self._counted = 1, 0
        # After a cut, even a fact has a condition.
        self._cut: set[Functor | None] = set()

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def scan(self) -> None:
        text, position = self._text, 0
        while True:
            if not self._file.directives.conditions:
                position = self._plain_facts(position)
            layout = self._dialect.layout.match(text, position)
            assert layout
            if layout.end() == len(text):
                return
            if layout.end() > position and self._dialect.plain_fact.match(text, layout.end()):
                position = layout.end()
            elif self._file.dialect != "prolog" and (found := LINE_DIRECTIVE.match(text, layout.end())):
                line = self._line_at(found.start())
                position, problem = obey_line(found, self._file.directives, line)
                if problem:
                    leave_out(self._file.document, line, text[found.start() : position], problem)
            else:
                position = self._clause(clause_tokens(text, position, self._dialect.token))

    def _plain_facts(self, position: int) -> int:
        text, facts, comments = self._text, self._file.facts, self._file.document.comments
        match, split = self._dialect.plain_fact.match, self._dialect.plain_argument.findall
        as_atoms = self._reader.strings_are_atoms
        value = Memo(lambda token: read_constant(token, strings_are_atoms=as_atoms)).__getitem__
        while found := match(text, position):
            name, written, comment = found.groups()
            try:
                row = tuple(map(value, split(written)))
            except BadToken:
                break
            if (key := (name, len(row))) in self._cut or name in _NO_PLAIN_FACTS:
                break
            line = self._line_at(found.start(1))
            if key in facts:
                facts[key].setdefault(row, line)
            else:
                facts[key] = {row: line}
            if comment:
                comments[line] = comment.strip("%/ \t")
            position = found.end()
        return position

    def _clause(self, tokens: list[Token]) -> int:
        start, end = tokens[0].start, tokens[-1].start + 1
        remark = self._dialect.comment.match(self._text, end)
        line, written = self._line_at(start), self._text[start:end]
        problem = ""
        if self._file.dialect != "prolog" and any(token.text in ("{", ":") for token in tokens):
            # The words of the head tell which predicates lose a clause.
            arrow = next((index for index, token in enumerate(tokens) if token.text == ":-"), len(tokens) - 1)
            tokens, problem = [*tokens[:arrow], tokens[-1]], _AGGREGATE
        term = self._reader.read(tokens)
        directives = self._file.directives
        match term:
            case Compound(":-" | "?-" as kind, (goal,)):
                is_run = self._file.dialect == "prolog"
                other = "it is a question. Ask it with `whyso ask`" if kind == "?-" else "it is a constraint"
                if reason := obey(goal, directives, self._reader, line) if is_run else other:
                    leave_out(self._file.document, line, written, reason)
                return end
            case "end_of_file":
                if rest := self._text[end:].strip():
                    leave_out(self._file.document, line, rest, "it follows end_of_file")
                return len(self._text)
            case Compound(":-" | "<-", (head, body)):
                pass
            case Compound("-->", (head, body)):
                name, arity = functor(head) or ("", 0)
                head, problem = Compound(name, (Var("_"),) * (arity + 2)), "it is a grammar rule, which works on lists"
            case Compound("=>", (head, body)):
                head = arguments(head)[0] if functor(head) == (",", 2) else head
                body, problem = "!", "it is a => rule, which commits to its first match"
            case _:
                head, body = term, "true"
        if any((functor(each) or ("",))[0] in _EXPANSIONS for each in items(head, ":")):
            raise BadSyntax("this rewrites the clauses that follow. Import the output of listing/0 instead", start)
        if directives.conditions:
            problem = "it is between :- if and :- endif, and Whyso runs no code"
        if has_cut(body):
            self._cut.add(functor(head))
        comment = remark[1].strip("%/ \t") if remark else ""
        self._file.sentences.append(PrologSentence(head, body, line, written, comment, problem))
        return end


def refuse_if_ambiguous(file: File) -> None:
    """Refuse Datalog such as `path(x, y) :- edge(x, y).`, where x is a variable to Souffle and a name to others."""
    terms = [term for each in file.sentences for term in subterms(Compound("", (each.head, each.body)))]
    if file.dialect != "datalog" or any(isinstance(term, Var) and "#" not in term.name for term in terms):
        return
    in_facts = set(chain.from_iterable(chain.from_iterable(file.facts.values())))
    for sentence in file.sentences:
        words = [arg for arg in arguments(sentence.head) if isinstance(arg, str) and arg not in in_facts]
        if word := next((each for each in words if each in subterms(sentence.body)), None):
            raise WhysoError(
                f"{file.document.source}:{sentence.line}: {quote(word)} could be a name or a variable. Capitalise the "
                "variables. Or, if they are Souffle's, add the .decl lines or use `whyso import --format souffle`"
            )


def warn_of_capitalised_names(file: File) -> None:
    """Warn of a fact such as `male(Bob).`, which makes everything male in Prolog. In Datalog it is an error."""
    doubted = [
        (arg.name, sentence.line)
        for sentence in file.sentences
        if sentence.body == "true" and not sentence.problem
        for arg in arguments(sentence.head)
        if isinstance(arg, Var) and arg.name[0] != "_"
        if sum(each == arg for each in subterms(sentence.head)) == 1
    ]
    if not doubted:
        return
    name, line = doubted[0]
    start = f"{file.document.source}:{line}: {name} is a variable"
    remedy = f"Write {quote(name) if file.dialect == 'souffle' else repr(name)} for a name, or _ for anything"
    if file.dialect != "prolog":
        raise WhysoError(f"{start}, so this fact would hold of everything. {remedy}")
    others = some(dict.fromkeys(each for each, _ in doubted if each != name))
    likewise = f", and likewise for {others}" * bool(others)
    file.document.warnings.append(f"{start}, so this fact holds of everything{likewise}. {remedy}")
