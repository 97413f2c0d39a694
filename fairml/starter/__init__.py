"""Writes a first model for a data file."""
