"""Labelled, encoded pairs."""
