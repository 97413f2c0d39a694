"""The state of the Python process: threads, library versions, noise and global seeds."""
