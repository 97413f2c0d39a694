"""The tables under a finding."""
