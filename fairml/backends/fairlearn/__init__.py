"""Help that Fairlearn needs, one module per family so that a script imports only what it uses."""
