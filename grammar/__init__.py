"""The textX grammar of the language."""
