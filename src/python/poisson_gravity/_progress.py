"""Shows the progress of long work."""

from collections.abc import Iterable
from typing import Any

PATIENCE = 2  # the seconds before a bar appears


def with_progress(items: Iterable[Any], what: str) -> Iterable[Any]:
    """On a terminal or in a notebook, once the work has taken long."""
    from tqdm.auto import tqdm

    bar: Iterable[Any] = tqdm(items, what, leave=False, disable=None, delay=PATIENCE)
    return bar
