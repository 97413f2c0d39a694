"""What the command and the Python functions say alike when something is amiss."""


class FairMLWarning(UserWarning):
    """A model's warning, a method that the backend lacks, or a variant that failed."""


def describe_os_error(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}"
