import json
from datetime import date
from decimal import Decimal

import pytest

from whyso import Reasoner, WhysoError
from whyso.cli import main
from whyso.kb import files

ORDERS = [
    {"id": "#W1", "status": "pending", "gift": True, "items": [{"price": 0.1}, {"price": 0.2}]},
    {"id": "#W2", "status": None, "gift": False, "items": []},
]
LINES = "".join(json.dumps(order) + "\n" for order in ORDERS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("orders.json", ORDERS),
        ("orders.json", {order["id"]: order for order in ORDERS}),
        ("orders.json", {"orders": ORDERS}),
        ("orders.json", {"orders": {order["id"]: order for order in ORDERS}}),
        ("export.json", {"orders": ORDERS, "count": 2}),
        ("db.json", {"orders": {order["id"]: order for order in ORDERS}, "users": {"ann": {"age": 3}}}),
        ("orders.jsonl", LINES),
        ("orders.json", LINES),
        ("Orders.NDJSON", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("orders.json", json.dumps(ORDERS).encode("utf-16")),
    ],
)
def test_each_shape_gives_records_and_flat_predicates(load, value, name, content):
    reasoner = load({name: content})
    assert reasoner.ask('sum(i.price : i in orders["#W1"].items) = 0.3').verdict == "proved"
    assert value(reasoner, "count(o : o in orders)") == 2
    assert reasoner.ask('status("#W1", pending) & gift("#W1") & ~gift("#W2") & orders("#W2")').verdict == "proved"
    assert reasoner.ask('status("#W1", sent)').verdict == "refuted"
    assert reasoner.ask("count(o : status(o, pending)) = 1").verdict == "unknown"
    assert reasoner.kb.warnings == []


def test_a_second_load_comes_from_the_cache(load, value, monkeypatch):
    rules = "o in orders & o.gift & now() - 1 day < now() -> wrapped(o.id)"
    load({"orders.json": ORDERS, "staff.csv": "Name,Is boss\nAnn,yes\n", "rules.kb": rules})
    monkeypatch.setattr(files, "decode", None)
    monkeypatch.setattr("whyso.kb.tables.parse_file", None)
    assert load({}).ask('wrapped("#W1") & staff[Ann].is_boss').verdict == "proved"


def test_a_record_is_placed_on_the_line_where_it_starts(load):
    records = load({"shop.json": '{"count": 2,\n"orders": [\n{"id": "a",\n"n": "]"},\n\n{"id": "b"}]}'}).kb.records
    assert [records["orders"].place(key)[1] for key in "ab"] == [3, 6]


def test_values_keep_the_types_that_json_gives_them(load):
    text = '[{"id": 1, "a": "1,5", "b": 12345678901234567890123, "c": NaN}, {"id": "2", "a": 7, "b": "N/A", "c": 1e2}]'
    table = load({"t.json": text}).kb.records["t"]
    assert table[Decimal(1)] == {"id": 1, "a": "1,5", "b": 12345678901234567890123, "c": None}
    assert table[Decimal(2)] == {"id": 2, "a": 7, "b": "N/A", "c": 100}


def test_a_settings_object_is_one_record(load, value):
    reasoner = load({"settings.json": {"limit": 75, "banned": ["Acme"], "fees": {"bag": 40}}})
    assert value(reasoner, "settings.limit + settings.fees.bag") == 115
    assert reasoner.ask('"Acme" in settings.banned').verdict == "proved"


def test_a_list_of_values_is_a_list_and_a_collection(load):
    reasoner = load({"banned.json": ["Acme", "Zed"], "p.kb": "Bob: vendor"})
    assert reasoner.ask("banned(Acme) & Zed in banned & banned[0] = Acme").verdict == "proved"
    assert reasoner.ask('"Bob" in banned').verdict == "refuted"
    assert reasoner.ask('"Bob" in banned', given=["banned(Bob)"]).verdict in ("proved", "likely")


def test_a_wrapper_is_not_taken_for_the_table_inside_it(load, value):
    reasoner = load({"orders.json": {"data": ORDERS, "count": 2, "page": 1}})
    assert value(reasoner, "size(data) + orders.page") == 3
    for query in ('has(orders["#W1"])', "size(orders) = 3", "count(o : o in orders) = 3"):
        answer = reasoner.ask(query)
        assert answer.verdict == "unknown"
        assert "around the table data" in " ".join(answer.notes)


def test_two_wrappers_with_one_key_are_not_joined_unless_their_columns_agree(load):
    with pytest.raises(WhysoError, match="each hold a table named data, with different columns"):
        load({"orders.json": {"data": ORDERS}, "users.json": {"data": [{"id": "ann", "age": 3}]}})


def test_two_settings_files_of_one_name_are_in_doubt_where_they_differ(load, value):
    reasoner = load({"a/config.json": {"x": 1, "y": 2}, "b/config.json": {"x": 1, "y": 3}})
    assert value(reasoner, "config.x") == 1
    assert reasoner.ask("config.y = 2").verdict == "unknown"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"id": 1},\n{"id": "1"}]', r"t.json:2: the key 1 of record 2 is repeated from record 1, on line 1"),
        ('[{"id": 1},\n{"n": 2}]', "t.json:2: record 2 of t has no text or number in 'id'"),
        ('{"a": {"b": [{"n": 1,\n"n": 2}]}}', "t.json:2: the key 'n' is repeated from line 1"),
        ('[{"id": 1},\n{"id"', "t.json:2: this is not JSON"),
        ("", "is empty"),
        ("7", "single value"),
        ("[" * 200 + "]" * 200, "100 levels"),
        ("[" * 200_000, "100 levels"),
        ("[1e99999999999999999999]", "too large"),
        ('{"@context": {}, "@id": "x"}', "JSON-LD"),
    ],
    ids=lambda each: each[:20],
)
def test_bad_json_is_refused_with_its_cause(load, content, message):
    with pytest.raises(WhysoError, match=message):
        load({"t.json": content})


def test_a_key_that_differs_from_the_id_is_reported(load):
    assert 'has the id "b"' in load({"t.json": {"a": {"id": "b"}}}).kb.warnings[0]


def test_files_that_are_not_data_change_no_verdict(load):
    rules = "bird(x) -> flies(x) unless penguin(x)\nbird(Tweety)"
    answer = Reasoner(load({"birds.kb": rules}).kb, mode="strict").ask("flies(Tweety)").to_json()
    reasoner = load(
        {
            "answer.json": answer,
            "batch.jsonl": json.dumps(answer) + '\n{"id": 2, "error": "line 2: bad"}\n',
            "cases.jsonl": '{"query": "flies(Tweety)", "expected": "proved", "note": "a bird"}\n',
            "results.jsonl": '{"whyso_eval_format": 1}\n{"case": "rex"}\n',
            "package.json": {"name": "app", "dependencies": {"a": "1"}},
            "tsconfig.json": '{"compilerOptions": {}, // a comment\n}',
            "editor.json": {"tab": 4},
        }
    )
    assert reasoner.ask("flies(Tweety)").verdict == "proved"
    assert not reasoner.kb.tables
    assert ["cases.jsonl" in warning for warning in reasoner.kb.warnings] == [True]


@pytest.mark.parametrize(
    ("cell", "test"),
    [(" Zoë ", '!= "Zoë"'), ("1250.5", "!= 1250.5"), ("1250.5", "> 2000"), ("03/01/2027", "> 2027-02-01")],
)
def test_a_value_written_another_way_decides_nothing(load, cell, test):
    assert load({"orders.json": [{"id": "W1", "cell": cell}]}).ask(f"orders[W1].cell {test}").verdict == "unknown"


def test_import_writes_the_flat_facts_and_names_what_it_leaves_out(tmp_path, capsys):
    (file := tmp_path / "shop.json").write_text(json.dumps({"orders": ORDERS, "count": 2}))
    assert main(["import", str(file)]) == 0
    text, warnings = capsys.readouterr()
    assert {'"#W1": orders', 'status("#W1", pending)', 'empty status("#W2", _)'} <= set(text.splitlines())
    assert "cannot keep shop[count], items" in warnings


def test_import_refuses_a_table_with_no_key(tmp_path, capsys):
    (file := tmp_path / "log.jsonl").write_text('{"n": 1}\n')
    assert main(["import", str(file)]) != 0
    assert "has no key for each row" in capsys.readouterr().err


def test_data_with_some_of_an_answer_s_fields_is_still_data(load):
    assert load({"images.json": [{"id": "a1", "format": 2, "digest": "f00"}]}).ask("images(a1)").verdict == "proved"


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y"])
@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_a_field_of_dates_in_a_local_spelling_holds_dates(load, value, form, suffix):
    early, late = (day.strftime(form) for day in (date(2026, 1, 31), date(2026, 3, 4)))
    rows = [{"id": "A", "on": early, "legs": [{"due": late}], "rates": {early: 7}}, {"id": "B", "on": late}]
    reasoner = load({f"trips.{suffix}": rows if suffix == "json" else "\n".join(map(json.dumps, rows))})
    assert value(reasoner, 'trips["B"].on - trips["A"].on') == 32
    assert value(reasoner, 'trips["A"].legs[0].due - 2026-03-01') == 3
    assert value(reasoner, 'trips["A"].rates[trips["A"].on]') == 7


def test_dates_in_no_clear_order_stay_text_and_decide_nothing(load):
    reasoner = load({"trips.json": [{"id": "T1", "on": "03/04/2026"}]})
    assert "'03/04/2026' under 'on' stay text" in reasoner.kb.warnings[0]
    for test in ("= 2026-04-03", "!= 2026-03-04", "> 2026-01-01"):
        assert reasoner.ask(f"trips[T1].on {test}").verdict == "unknown"


def test_a_date_among_other_texts_stays_text(load):
    reasoner = load({"notes.json": [{"text": "31/01/2026"}, {"text": "call back"}]})
    assert reasoner.kb.records["notes"].column("text") == ["31/01/2026", "call back"]


def test_two_spellings_of_one_date_cannot_both_be_keys(load):
    with pytest.raises(WhysoError, match="two keys of one object are the date 2026-01-31"):
        load({"rates.json": {"31/01/2026": 1, "2026-01-31": 2}})
