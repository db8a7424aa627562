"""Directives: those that change how a file reads, those that change nothing, and those that bring in more."""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from whyso.kb.importers.prolog.syntax import BadSyntax, TermReader
from whyso.kb.importers.prolog.terms import (
    LIST,
    Compound,
    Functor,
    PrologString,
    Term,
    arguments,
    functor,
    items,
    subterms,
)

_HARMLESS = {"discontiguous", "style_check", "encoding", "meta_predicate", "public", "volatile", "module_transparent"}
_LOADING = {"consult", "ensure_loaded", "include", "use_module", "reexport", "load_files", "autoload", LIST}
# Each predicate of these that a function-free clause could call is among the known built-ins.
_KNOWN_LIBRARIES = {"aggregate", "apply", "between", "debug", "dif", "format", "lists", "random", "readutil", "tabling"}
_KINDS = ("xfx", "xfy", "yfx", "fx", "fy", "xf", "yf")

_NAMES = r"[\w.?]+(?:\s*,\s*[\w.?]+)*"
_BRACKET = r'\((?:[^()"]|"(?:[^"\\]|\\.)*")*\)'
_QUALIFIER = r"(?:eqrel|btree|brie|btree_delete|inline|no_inline|magic|no_magic|overridable|input|output|printsize)\b"
# Souffle's directives, and those of clingo and the C preprocessor.
LINE_DIRECTIVE = re.compile(
    rf"\.decl\s+(?P<declared>{_NAMES})\s*\((?P<columns>(?://.*|/\*[\s\S]*?\*/|[^()])*+)\)"
    rf"(?P<qualifiers>(?:\s+{_QUALIFIER}(?!\s*\()|\s+choice-domain.*)*)"
    rf"|\.(?P<verb>input|output|printsize|limitsize)\s+(?P<relations>{_NAMES})(?:\s*{_BRACKET})?"
    r"|\.(?P<type>type)\s+\w+(?:\s*(?:<:|=|\|)\s*(?:\[[^]]*\]|\w+(?:\s*\{[^}]*\})?))*"
    r"|\.(?P<component>comp)\s[^{]*"
    r'|[.#](?P<word>[a-z_]+)\b(?:[ \t]*"(?P<path>[^"\n]*)")?.*'
)
_SILENT_WORDS = {"plan", "pragma", "number_type", "symbol_type", "functor", "once", "show", "defined"}


@dataclass
class Directives:
    module: str = ""
    exported: set[Functor] = field(default_factory=set)
    declared: set[Functor] = field(default_factory=set)
    multifile: set[Functor] = field(default_factory=set)
    # How many `:- if` are open.
    conditions: int = 0
    # Other files, each with the line that loads it.
    loads: list[tuple[str, int]] = field(default_factory=list)
    # Libraries, which may define whatever the program calls and does not.
    libraries: list[int] = field(default_factory=list)
    # Lines that run code, and so may assert clauses.
    runs: list[tuple[Term, int]] = field(default_factory=list)
    # Predicates with more facts than the file shows. Souffle gives no arity here.
    inputs: dict[str, int] = field(default_factory=dict)
    # Predicates whose clauses do not all hold, so that none can be kept: the line and the reason.
    spoilt: dict[str, tuple[int, str]] = field(default_factory=dict)


def obey(goal: Term, directives: Directives, reader: TermReader, line: int) -> str:
    """Apply a Prolog directive. If it is left out, return the reason."""
    reasons = [_obey(each, directives, reader, line) for each in items(goal, ",")]
    return next(filter(None, reasons), "")


def _obey(goal: Term, directives: Directives, reader: TermReader, line: int) -> str:
    match goal:
        case Compound("op", (Decimal() as priority, str() as kind, names)) if kind in _KINDS:
            for name in items(names, LIST):
                reader.declare(int(priority), kind, str(name))
        case Compound("module", (str() as name, exports)):
            directives.module, directives.exported = name, _indicated(exports)
            for each in items(exports, LIST):
                if functor(each) == ("op", 3):
                    _obey(each, directives, reader, line)
        case Compound("dynamic" | "thread_local" | "multifile" as kind, listed):
            named = _indicated(Compound(LIST, listed))
            directives.declared |= named
            directives.multifile |= named if kind == "multifile" else set()
        case Compound("table", listed):
            for each in items(Compound(LIST, listed), LIST, ",", "as"):
                if isinstance(each, Compound) and each.name not in ("/", "//"):
                    directives.spoilt[each.name] = line, "its table keeps only some of its answers"
        case Compound("set_prolog_flag", ("double_quotes", value)):
            reader.strings_are_atoms = value == "atom"
        case Compound("initialization", (inner, *_)):
            return obey(inner, directives, reader, line)
        case Compound("if", _):
            directives.conditions += 1
        case "endif":
            directives.conditions = max(0, directives.conditions - 1)
        case Compound(name, _) if name in _LOADING and ("as", 2) in map(functor, subterms(goal)):
            directives.loads.append(("a predicate under another name", line))
        case Compound(name, args) if name in _LOADING and args:
            for each in items(goal if name == LIST else args[0], LIST):
                if functor(each) != ("library", 1):
                    directives.loads.append((_file_name(each), line))
                elif arguments(each)[0] not in _KNOWN_LIBRARIES:
                    directives.libraries.append(line)
        case Compound(name, _) if name in _HARMLESS or name in ("set_prolog_flag", "elif"):
            pass
        case "else":
            pass
        case _:
            directives.runs.append((goal, line))
            return "it runs code. To put a question, use `whyso ask`"
    return ""


def _file_name(term: Term) -> str:
    last = items(term, "/")[-1]
    return last if isinstance(last, str) else last.text if isinstance(last, PrologString) else "a file"


def loaded_by(goal: Term) -> list[str]:
    """Return the files that a goal in running code loads. A bare list there is taken for data."""
    if not (isinstance(goal, Compound) and goal.name in _LOADING - {LIST, "include"} and goal.args):
        return []
    return [_file_name(each) for each in items(goal.args[0], LIST) if functor(each) != ("library", 1)]


def _indicated(term: Term) -> set[Functor]:
    return {
        (each.args[0], int(each.args[1]))
        for each in subterms(term)
        if isinstance(each, Compound)
        and functor(each) == ("/", 2)
        and isinstance(each.args[0], str)
        and isinstance(each.args[1], Decimal)
        and 0 <= each.args[1] <= 1000
    }


def obey_line(found: re.Match[str], directives: Directives, line: int) -> tuple[int, str]:
    """Apply a Datalog directive. Return where it ends and, if it is left out, the reason."""
    names = re.findall(r"[\w.?]+", found["declared"] or found["relations"] or "")
    words = (found["qualifiers"] or found["verb"] or "").split()
    if found["declared"]:
        arity = re.sub(r"//.*|/\*[\s\S]*?\*/", "", found["columns"]).count(":")
        directives.declared.update((name, arity) for name in names)
    if "choice-domain" in words or "limitsize" in words:
        directives.spoilt.update(dict.fromkeys(names, (line, "Souffle keeps only some of its tuples")))
    elif "input" in words or "eqrel" in words:
        directives.inputs.update(dict.fromkeys(names, line))
        is_input = "input" in words
        advice = "its facts are in another file. Load them as a table, and remove this"
        return found.end(), advice if is_input else "it is an eqrel. Write the three rules of an equivalence"
    elif found["word"] == "include":
        directives.loads.append((found["path"] or found[0], line))
    elif found["word"] == "init":
        directives.loads.append(("a component", line))
    elif found["component"]:
        return _end_of_block(found.string, found.end()), "it is a component"
    elif found["word"] and found["word"] not in _SILENT_WORDS:
        problem = f"{found[0].split()[0]} may change what the clauses mean. Expand it, or remove it"
        raise BadSyntax(problem, found.start())
    return found.end(), ""


def _end_of_block(text: str, start: int) -> int:
    depth = 0
    for piece in re.compile(r'"(?:[^"\\]|\\.)*"|//.*|/\*[\s\S]*?\*/|[{}]').finditer(text, start):
        depth += (piece[0] == "{") - (piece[0] == "}")
        if not depth:
            return piece.end()
    raise BadSyntax("this { is never closed", start)
