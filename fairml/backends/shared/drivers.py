"""What the template of GapDrivers calls."""

from fairml.explaining.drivers import gap_drivers

__all__ = ["gap_drivers"]
