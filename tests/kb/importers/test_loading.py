"""Prolog and RDF through --kb and `whyso import`."""

import json
import re
from pathlib import Path

import pytest

from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.cli import main
from whyso.kb import files
from whyso.kb.importers import SUFFIXES

BIRDS = "bird(tweety).  % the canary\nbird(pingu). penguin(pingu).\n\nflies(X) :-\n  bird(X), \\+ penguin(X).\n"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
ROME = f'<http://e/Q220> a <http://e/City> ; {LABEL} "Rom"@de, "Rome"@en-GB .'


@pytest.fixture
def write(tmp_path):
    def to(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return to


def test_a_proof_cites_the_source_and_passes_an_audit(write):
    reasoner = Reasoner(path := write("birds.pl", BIRDS), mode="strict")
    answer = reasoner.ask("flies(tweety)")
    assert f"[{path}:4]" in str(answer) and f"[{path}:1]  # the canary" in str(answer)
    assert reasoner.audit(json.loads(json.dumps(answer.to_json()))) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_files_as_windows_saves_them(write, tmp_path, encoding, end):
    write("BIRDS.PL", BIRDS.replace("\n", end), encoding)
    write("ROME.TTL", f"# cities{end}{ROME}", encoding)
    assert Reasoner(tmp_path, mode="strict").ask("flies(tweety) & City(Rome)").verdict == "proved"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_file_says_nothing(write, suffix):
    kb = KnowledgeBase.load(path := write(f"a{suffix}", ""))
    assert (kb.signatures, kb.warnings) == (set(), [f"{path} has no facts or rules"])


def test_a_change_to_one_file_renames_in_the_others(write, tmp_path):
    write("a.ttl", ROME)
    reasoner = Reasoner(tmp_path, mode="strict")
    write("b.ttl", f'<http://e/Q6580> {LABEL} "Rome" .')
    assert reasoner.ask("City(?x)").bindings == [{"x": "Rome (http://e/Q220)"}]
    (tmp_path / "b.ttl").unlink()
    assert reasoner.ask("City(?x)").bindings == [{"x": "Rome"}]
    write("a.ttl", "broken")
    with pytest.raises(WhysoError, match=r"a\.ttl:1"):
        reasoner.ask("City(?x)")


def test_the_cache_keeps_all_that_was_read(write, tmp_path, monkeypatch):
    write("a.pl", f"{BIRDS}penguin(f(x)).")
    write("b.ttl", ROME)
    first = KnowledgeBase.load(tmp_path)
    monkeypatch.delattr(files, "read_together")
    second = KnowledgeBase.load(tmp_path)
    assert second.warnings == first.warnings != []
    assert [(each.facts, each.blanks) for each in second.documents] == [(e.facts, e.blanks) for e in first.documents]


def test_import_lists_everything_that_is_left_out(write, capsys):
    source = write("a.pl", "".join(f"owns(p{number}, ['\x1b[2J']).\n" for number in range(25)))
    assert main(["import", source]) == 0
    out, err = capsys.readouterr()
    assert len(re.findall(r"^# left out, line \d+: owns", out, re.MULTILINE)) == 25
    assert f"{source}:10: left out" in err and "15 more" in err
    assert "\x1b" not in out + err


def test_closed_makes_failure_a_refutation(write, tmp_path):
    assert main(["import", write("birds.txt", BIRDS), "--format", "prolog", "--closed", "-o", f"{tmp_path}/a.kb"]) == 0
    assert Reasoner(tmp_path, mode="strict").ask("flies(pingu)").verdict == "refuted"


@pytest.mark.parametrize(
    ("options", "name"), [([], "Rome"), (["--language", "de"], "Rom"), (["--local-names"], "Q220")]
)
def test_choosing_names(write, capsys, options, name):
    assert main(["import", write("a.ttl", ROME), write("b.nt", ""), *options]) == 0
    assert f"{name}: City" in capsys.readouterr().out.splitlines()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.pl b.ttl", "one at a time"),
        ("a.csv b.csv", "one at a time"),
        ("a.pl --key Name", "--key is for a table"),
        ("a.ttl --closed", "--closed is for a program"),
        ("a.pl --kb b.kb", "--kb is for a document"),
        ("a.xml", "--format rdf-xml"),
        ("missing.pl", "cannot read missing.pl"),
    ],
)
def test_bad_commands(capsys, words, message):
    assert main(["import", *words.split()]) == 2
    assert message in capsys.readouterr().err


PAGE = (Path(__file__).parents[3] / "docs" / "importing.md").read_text("utf-8")


@pytest.mark.parametrize(("language", "suffix"), [("prolog", "pl"), ("turtle", "ttl")])
def test_the_manual_shows_real_output(write, capsys, language, suffix):
    source, output = re.search(rf"```{language}\n(.*?)```.*?```kb\n(.*?)```", PAGE, re.DOTALL).groups()
    assert main(["import", write(f"a.{suffix}", source)]) == 0
    assert capsys.readouterr().out == output


def test_a_class_with_no_stated_member_reads_as_a_type(write):
    path = write("a.ttl", f"{ROME} <http://e/City> {LABEL.replace('label', 'subClassOf')} <http://e/Place> .")
    assert "Rome is a place" in str(Reasoner(path, mode="strict").ask("Place(Rome)"))
