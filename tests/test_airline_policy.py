"""The airline benchmark's policy on a few records of our own, with the rules that its recorded calls never reach."""

import json
import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "airline.py"))
TRIP = {
    "user_id": "ann",
    "cabin": "economy",
    "insurance": "no",
    "created_at": "2024-05-01T09:00:00",
    "flights": [{"flight_number": "F1", "date": "2024-05-20", "price": 90}],
    "passengers": [{"first_name": "Ann"}, {"first_name": "Bob"}],
    "total_baggages": 1,
    "nonfree_baggages": 0,
}
DATABASE = {
    "users": {
        "ann": {"membership": "gold", "reservations": ["R1"], "payment_methods": {"c": {"source": "credit_card"}}}
    },
    "reservations": {"R1": TRIP},
    "flights": {"F1": {"origin": "AAA", "destination": "BBB", "dates": {"2024-05-20": {"status": "delayed"}}}},
}
R1 = {"reservation_id": "R1"}
CANCELLED = [{"name": "cancel_reservation", "args": R1, "ok": True}]


@pytest.mark.parametrize(
    ("name", "args", "change", "history", "grounds"),
    [
        ("cancel_reservation", R1, {}, [], {"no_grounds"}),
        ("cancel_reservation", R1, {"cabin": "business"}, [], set()),
        ("cancel_reservation", R1, {"cabin": "business", "status": "cancelled"}, [], {"already_cancelled"}),
        ("cancel_reservation", {"reservation_id": "R2"}, {}, [], {"no_such_record"}),
        ("update_reservation_passengers", R1 | {"passengers": [{}]}, {}, [], {"passenger_count"}),
        (
            "update_reservation_baggages",
            R1 | {"total_baggages": 0, "nonfree_baggages": 0, "payment_id": "c"},
            {},
            [],
            {"bags_removed"},
        ),
        ("send_certificate", {"user_id": "ann", "amount": 100}, {}, [], {"certificate_not_due"}),
        ("send_certificate", {"user_id": "ann", "amount": 100}, {}, CANCELLED, set()),
    ],
)
def test_the_grounds_of_a_call(tmp_path, name, args, change, history, grounds):
    (tmp_path / "db").mkdir()
    for table, records in DATABASE.items():
        (tmp_path / "db" / f"{table}.json").write_text(json.dumps(records))
    changed = {"reservations": {"R1": TRIP | change}} if change else {}
    write = {"name": name, "args": args, "context": {"health_or_weather": False}, "changed": changed}
    assert BENCHMARK["grounds"](BENCHMARK["check"](BENCHMARK["open_guard"](tmp_path), write, history)) == grounds
