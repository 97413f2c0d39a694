"""The selected variant, saved and applied to new rows."""
