"""What each input does to a fitted variant's output: for one decision, and for a gap."""
