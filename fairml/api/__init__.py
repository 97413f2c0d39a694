"""Checking, running and comparing models. The command line is a thin layer over this."""
