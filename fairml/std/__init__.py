"""Datasets that ship with FairML, imported as `std.NAME`."""
