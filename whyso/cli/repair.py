"""`whyso repair`: accept or reject a rule that a model assumed, and list, undo or move such decisions."""

import argparse
import re
from dataclasses import asdict

from whyso.cli import batch, options
from whyso.cli.output import plain
from whyso.kb.repairs import Repairs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    accept = actions.add_parser("accept", help="make an assumed rule part of the KB")
    reject = actions.add_parser("reject", help="keep models from assuming a rule")
    listing = actions.add_parser("list", help="show the decisions so far")
    undo = actions.add_parser("undo", help="take back a decision")
    move = actions.add_parser("move", help="keep the decisions in the KB's database, for all replicas, or in its file")
    move.add_argument("place", choices=["database", "file"], help="where they are to be")
    for action in (accept, reject):
        action.add_argument("rule", help="an assumption's statement, such as 'cuttlefish(x) -> fish(x)'")
    undo.add_argument("rule", nargs="?", help="its rule, or its number in the list (default: the last)")
    listing.add_argument("--json", action="store_true", help="print the list as JSON")
    for action in (accept, reject, listing, undo, move):
        options.add_kb(action, required=True)


def run(arguments: argparse.Namespace) -> int:
    repairs = Repairs(*arguments.kb)
    if arguments.action == "list":
        decisions = repairs.decisions()
        if arguments.json:
            batch.print_json([asdict(repair) for repair in decisions], indent=2)
            return 0
        lines = [f"{n}. {each.decision}: {each.rule}  [{each.file}:{each.line}]" for n, each in enumerate(decisions, 1)]
        print(plain("\n".join(lines)) or "No repairs.")
    elif arguments.action == "move":
        moved = repairs.move_to_database() if arguments.place == "database" else repairs.move_to_file()
        print(f"The {arguments.place} now keeps the repairs. There are {len(moved):,}.")
    elif arguments.action == "undo":
        which = arguments.rule
        undone = repairs.undo(int(which) if which and re.fullmatch(r"\d{1,9}", which) else which)
        print(plain(f"No longer {undone.decision}: {undone.rule}"))
    else:
        made = (repairs.accept if arguments.action == "accept" else repairs.reject)(arguments.rule)
        print(plain(f"{made.decision.capitalize()}: {made.rule}  [{made.file}:{made.line}]"))
    return 0
