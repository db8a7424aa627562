"""LLM-TH: an entailment model supplies the rules that a proof lacks. Such a rule is called a bridge.

`bridger.py` repeats these steps until the query is proved or nothing is left to ask:

    open_goals.py   the goals that the strict search could not prove
    candidates.py   rules from something provable to an open goal, with their types (equations 3 and 6)
    conjunctions.py such rules with two conditions
    scores.py       the model's score for each rule, worded by sentences.py (equations 10 and 12)
    calibration.py  the fitted model that makes that score a probability
    forbidden.py    rules that a person has rejected (the set F, which equation 12 scores 0)

The believed rules join the KB's, and the ordinary search runs again. That search is the paper's Algorithm 1, and
`whyso.prover.search` holds it with the priorities of equations 11, 13, 14 and 15.
"""
