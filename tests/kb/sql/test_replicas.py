"""Repairs that live in the database."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.database import fill, restart_under_load
from whyso import Reasoner, WhysoError
from whyso.cli import main
from whyso.kb.repairs import Repairs


def test_a_repair_applies_on_every_replica_from_the_next_question(shop):
    shop.run("CREATE TABLE birds (name TEXT PRIMARY KEY); INSERT INTO birds VALUES ('Tweety')")
    first, second = shop.reasoner(), Reasoner(shop.url, mode="strict")
    with pytest.raises(WhysoError, match="whyso repair move database"):
        second.repairs.accept("birds(x) -> flies(x)")
    first.repairs.accept("birds(x) -> sings(x)")
    assert not second.ask("sings(Tweety)").verified
    first.repairs.move_to_database()
    assert second.ask("sings(Tweety)").verified
    assert second.repairs.accept("birds(x) -> flies(x)").file.endswith("#whyso_repairs")
    assert first.ask("flies(Tweety)").verified and "whyso repairs" not in first.kb.records
    first.repairs.reject("birds(x) -> flies(x)")
    assert not second.ask("flies(Tweety)").verified
    second.repairs.undo()
    assert first.ask("flies(Tweety)").verified


def test_moving_there_and_back_loses_nothing(shop):
    paths = shop.paths()
    repairs, file = Repairs(*paths), shop.folder / "whyso-repairs.kb"
    repairs.accept("a(x) -> b(x)")
    repairs.reject("a(x) -> b(x)")
    file.write_text(before := f"{file.read_text()}\n# A note\u2028by hand: 100% 'sûr'\n", encoding="utf-8")
    options = [each for path in paths for each in ("--kb", str(path))]
    for _ in range(2):
        assert main(["repair", "move", "database", *options]) == 0 and not file.exists()
        # As if the move had been killed before it deleted the file.
        file.write_text(before, encoding="utf-8")
    assert main(["repair", "move", "database", *options]) == main(["repair", "move", "file", *options]) == 0
    assert file.read_text(encoding="utf-8") == before
    assert repairs.accept("c(x) -> d(x)").file == str(file)


def test_concurrent_writers_lose_no_repair(shop):
    paths = shop.paths()
    Repairs(*paths).move_to_database()
    rules = [f"kind{number}(x) -> known(x)" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rule: Repairs(*paths).accept(rule), rules))
    assert sorted(each.rule for each in Repairs(shop.url).decisions()) == sorted(rules)


def test_two_replicas_outlast_a_crash_of_the_database(cluster, tmp_path):
    tally = restart_under_load(cluster, cluster.url(fill(cluster, 1000)), 1000, tmp_path, checks=60)
    assert (tally["wrong"], tally["repairs lost"]) == (0, 0)
    assert tally["right"] >= 240 and tally["unchecked"] and tally["repairs stored"] >= 4
