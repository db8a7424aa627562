"""LLM-TH: an entailment model supplies the rules that a proof lacks."""
