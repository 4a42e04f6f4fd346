"""Claim verification, zero-shot classification and ranking, on top of a function that scores pairs."""
