"""LangGraph wiring for the flows."""
