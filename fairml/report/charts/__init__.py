"""Plots, and tables of strips, as blocks that the templates draw."""
