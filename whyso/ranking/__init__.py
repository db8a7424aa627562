"""Preference reasoning: which option best meets a request made in English."""

from whyso.ranking.ranker import Ranker
from whyso.ranking.result import AspectEvidence, RankedOption, Ranking

__all__ = ["AspectEvidence", "RankedOption", "Ranker", "Ranking"]
