"""Places in a notebook, as its reader sees them."""

import os
import re
import sys


def with_cell_numbers(text: str) -> str:
    """A cell's file has a digest for its name. The columns of a table stay where they are."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is None:
        return text
    cells = {os.path.basename(file): number for file, number in getattr(shell.compile, "_filename_map", {}).items()}

    def renamed(match: re.Match[str]) -> str:
        number = cells.get(os.path.basename(match["file"]))
        if number is None:
            return match[0]
        place = f"In[{number}]:{match['line']}{match['gap'] or ''}"
        return place.ljust(len(match[0])) if match["gap"] else place

    return re.sub(r"(?P<file>(/\S*/)?\b\d+\.py):(?P<line>\d+)(?P<gap>  )?", renamed, text)
