"""Chat models (`sampling.py`, with the back ends `embedded/` and `hosted/`) and entailment models (`entailment/`)."""
