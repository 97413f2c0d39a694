"""Plans to Python: shared templates, and one folder for each backend."""
