"""Evenly spaced values, the same in the language and in generated code."""


def evenly_spaced(first: float, last: float, count: int) -> tuple[float, ...]:
    """Both ends and the values between; whole numbers where the ends and the step are whole."""
    gaps = max(count - 1, 1)
    if isinstance(first, int) and isinstance(last, int) and (last - first) % gaps == 0:
        return tuple(first + index * (last - first) // gaps for index in range(count))
    # Rounding gives 0.3 and not 0.30000000000000004.
    values = (first + index * (last - first) / gaps for index in range(count))
    return tuple(float(f"{round(value, 15):.12g}") + 0.0 for value in values)
