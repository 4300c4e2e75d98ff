"""Time several contestants in turn, and print their medians and ratios."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

# Idle BLAS and OpenMP threads spin for a moment, which would slow whoever runs next.
_PAUSE_SECONDS = 0.25


class Timed(NamedTuple):
    seconds: float  # the median
    results: list[Any]  # one for each repeat


def race(contestants: Mapping[str, Callable[[int], Any]], repeats: int) -> dict[str, Timed]:
    """Each contestant gets the number of the repeat. They take turns, so a slow spell falls on all."""
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    results: dict[str, list[Any]] = {name: [] for name in contestants}
    for repeat in range(repeats):
        for name, contestant in contestants.items():
            time.sleep(_PAUSE_SECONDS)
            start = time.perf_counter()
            results[name].append(contestant(repeat))
            seconds[name].append(time.perf_counter() - start)
    return {name: Timed(statistics.median(seconds[name]), results[name]) for name in contestants}


def report(title: str, timings: Mapping[str, Timed], notes: Mapping[str, str] | None = None) -> None:
    """Names that start with `ours` are rated against the fastest of the others."""
    peers = [timed.seconds for name, timed in timings.items() if not name.startswith("ours")]
    print(f"\n{title}")
    for name, timed in timings.items():
        ratio = f"{min(peers) / timed.seconds:5.2f}×" if peers and name.startswith("ours") else ""
        print(
            f"  {name:46} {timed.seconds:8.3f} s  {ratio:6}  {(notes or {}).get(name, '')}".rstrip(),
            flush=True,
        )


def require(condition: bool, failure: str) -> None:
    if not condition:
        raise SystemExit(f"The answers do not match: {failure}")
