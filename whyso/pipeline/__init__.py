"""A question's way from text to answer. `stages.py` has the stages and their order, and is the place to start."""
