"""Knowledge bases: loading, indexes, repairs and checks."""
