"""Adapters that both backends use: AIF360's reductions are wrappers of Fairlearn's."""
