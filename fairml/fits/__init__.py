"""Variants as pure tasks: expanded, fitted in workers and cached."""
