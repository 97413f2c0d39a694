"""One module per family of entries, each with an `ENTRIES` tuple."""
