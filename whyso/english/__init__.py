"""English questions: the KB's words that a text touches, its reading as logic, and the checks on that reading."""
