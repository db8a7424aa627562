"""The three stages as one LangGraph flow, with an optional review of each assumption."""

from whyso.graphs.stages.flow import build_graph

__all__ = ["build_graph"]
