"""LangGraph flows: PACS and translation."""
