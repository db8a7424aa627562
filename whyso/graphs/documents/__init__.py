"""Drafts a KB from a document in English. See docs/documents.md."""

from whyso.graphs.documents.flow import adraft_kb, build_graph, draft_kb, graph
from whyso.graphs.documents.saved import SavedReplies
from whyso.graphs.documents.state import DocumentContext, DocumentSettings

__all__ = ["DocumentContext", "DocumentSettings", "SavedReplies", "adraft_kb", "build_graph", "draft_kb", "graph"]
