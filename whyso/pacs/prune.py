"""The prune step: keep the most promising paths, and decide whether the search goes on."""

import random
from decimal import Decimal
from itertools import cycle

from whyso.pacs.state import PacsState, Path, SearchContext, Update, merge_paths
from whyso.pacs.vote import tally


def prune_beam(state: PacsState, context: SearchContext) -> Update:
    """Cut the beam to its width, and set `stopped` if the search should end.

    A tie that the remaining voters would not break brings in one more voter, for at most one step past the depth.
    """
    settings, kept = context.settings, _best_paths(state, context)
    true, false = tally(state["finished"])
    if settings.published:
        kept = [Path(thoughts=path["thoughts"], weight=settings.samples) for path in kept]
    breaks_tie = 0 < true == false and state["step"] <= settings.depth and not settings.published
    if breaks_tie and (not kept or state["step"] == settings.depth):
        kept = merge_paths([*kept, Path(thoughts=[], weight=1)])
    undecided = sum(path["weight"] for path in kept)
    stopped = None
    if not undecided:
        stopped = "every path finished"
    elif abs(true - false) > undecided and not (settings.full_search or settings.published):
        stopped = "more paths could not change the majority"
    elif state["step"] >= settings.depth and not breaks_tie:
        stopped = "the depth limit was reached"
    elif not context.affordable(state, settings.thought_tokens, 1):
        stopped = "the token budget was spent"
    return {"beam": kept, "stopped": stopped}


def _best_paths(state: PacsState, context: SearchContext) -> list[Path]:
    """Return the `beam_width` paths with the lowest scores, with the other paths' voters shared among them.

    This is the minimum of equation 9, with equation 11's score standing in for a path's expected remaining length.
    """
    settings, beam = context.settings, [path.copy() for path in state["beam"]]
    if settings.pruning == "random":
        random.Random(context.seed_for("prune", state["step"])).shuffle(beam)
    else:
        beam.sort(key=lambda path: (_score_of(path, state), -path["weight"]))
    kept, pruned = beam[: settings.beam_width], beam[settings.beam_width :]
    for path, _voter in zip(cycle(kept), range(sum(path["weight"] for path in pruned))):
        path["weight"] += 1
    return kept


def _score_of(path: Path, state: PacsState) -> Decimal:
    """Return the score after the path's last thought, or that of the premises if it has none."""
    last = path["thoughts"][-1] if path["thoughts"] else state["start_score"]
    assert last is not None
    return Decimal(last["score"])
