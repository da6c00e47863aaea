import re


def without_progress(stderr):
    """On a slow or busy machine, any command may say that it is still at work."""
    return re.sub(r"^kerntime: .* \(\d+ s so far\)\n", "", stderr, flags=re.MULTILINE)
