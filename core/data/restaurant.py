"""Whether to wait for a table: Russell and Norvig, Artificial Intelligence, chapter 18."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.data.dataset import Feature

_NO_YES = ("No", "Yes")
_ATTRIBUTES = {
    "Alternate": _NO_YES,
    "Bar": _NO_YES,
    "Fri/Sat": _NO_YES,
    "Hungry": _NO_YES,
    "Patrons": ("None", "Some", "Full"),
    "Price": ("$", "$$", "$$$"),
    "Raining": _NO_YES,
    "Reservation": _NO_YES,
    "Type": ("French", "Italian", "Thai", "Burger"),
    "WaitEstimate": ("0-10", "10-30", "30-60", ">60"),
}
_TEXTBOOK = """\
Yes No  No  Yes Some $$$ No  Yes French  0-10
Yes No  No  Yes Full $   No  No  Thai    30-60
No  Yes No  No  Some $   No  No  Burger  0-10
Yes No  Yes Yes Full $   Yes No  Thai    10-30
Yes No  Yes No  Full $$$ No  Yes French  >60
No  Yes No  Yes Some $$  Yes Yes Italian 0-10
No  Yes No  No  None $   Yes No  Burger  0-10
No  No  No  Yes Some $$  Yes Yes Thai    0-10
No  Yes Yes No  Full $   Yes No  Burger  >60
Yes Yes Yes Yes Full $$$ No  Yes Italian 10-30
No  No  No  No  None $   No  No  Thai    0-10
Yes Yes Yes Yes Full $   No  No  Burger  30-60
"""

FEATURES = tuple(Feature(name, values) for name, values in _ATTRIBUTES.items())
POPULATION = math.prod(map(len, _ATTRIBUTES.values()))
EXAMPLES = np.array(
    [list(map(tuple.index, _ATTRIBUTES.values(), line.split())) for line in _TEXTBOOK.splitlines()]
)


def will_wait(codes: NDArray[Any]) -> NDArray[np.bool_]:
    """The true tree, on rows of category codes."""

    def has(name: str, value: str = "Yes") -> NDArray[np.bool_]:
        column = codes[:, list(_ATTRIBUTES).index(name)]
        return np.asarray(column == _ATTRIBUTES[name].index(value))

    short_wait = ~has("Hungry") | ~has("Alternate") | has("Raining")
    long_wait = np.where(has("Alternate"), has("Fri/Sat"), has("Reservation") | has("Bar"))
    when_full = (
        has("WaitEstimate", "0-10")
        | has("WaitEstimate", "10-30") & short_wait
        | has("WaitEstimate", "30-60") & long_wait
    )
    return np.asarray(has("Patrons", "Some") | has("Patrons", "Full") & when_full)
