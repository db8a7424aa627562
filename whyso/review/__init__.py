"""Review by example: a person approves a draft statement by statement, from small cases that the prover decided."""

from whyso.review.session import ChangedMeanwhile, Review, ReviewOfFile

__all__ = ["ChangedMeanwhile", "Review", "ReviewOfFile"]
