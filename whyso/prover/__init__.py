"""Decides a question from the KB and the premises alone."""
