"""What the templates of the analyses need around their library calls."""
