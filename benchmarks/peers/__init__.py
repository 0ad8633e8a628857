"""Other libraries' ways to do each workload.

A peer module has a function for each kind of workload that it can do. Given the input array and the
workload's parameters, that returns a filter on the peer's own kind of image: or several, of which the
fastest counts, or None. `load`, `unload` and `wait` go between arrays and that kind of image.
"""

from collections.abc import Callable
from typing import Any

Filter = Callable[[Any], Any]
