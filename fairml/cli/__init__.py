"""The `fairml` command."""
