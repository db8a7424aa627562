"""PACS: estimate what most reasoners would conclude, by sampling common sense and voting.

Before any thought is sampled:

    translate.py   `translate_question` puts an English query and context into logic
    check.py       `check_claim` makes sure that this has not turned the query around
    count.py       `ask_solver` ends the search at once if the premises decide the query (equation 1)

Then, for each step of the beam search (the paper's section 5.1):

    propose.py     `propose_thought` samples each voter's next thought (equation 2), among the links of links.py
    translate.py   `translate_to_logic` translates the thoughts that came without logic
    check.py       `check_links` asks whether each proposed link is true
    count.py       `score_thoughts` scores each path by counting models (equation 11, in scoring.py)
    prune.py       `prune_beam` keeps the paths with the lowest scores (equation 9)

And at the end:

    vote.py        `vote` takes the majority of the finished paths (equations 3 and 8)

Each step is a plain function of the search's state and context, both in state.py. It returns the fields that it
changes, or the `ModelStep` that would produce them. `whyso.graphs.pacs` joins the steps into a LangGraph flow.
"""
