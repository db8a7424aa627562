"""LLM-TH: proof search, bridging, and explanations of failure."""
