"""PACS: sample common sense, score it by model counts, and vote."""
