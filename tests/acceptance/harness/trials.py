"""Runs trials, and says which of them failed."""

import subprocess
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A trial gets an empty folder, and raises if it fails.
Trial = Callable[[Path], None]

WORKERS = 2


class Failed(Exception):
    """The command did not do what the case says."""


def require(holds: object, why: str) -> None:
    if not holds:
        raise Failed(why)


def failure_of(trial: Trial) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            trial(Path(scratch).resolve())
        except Failed as failure:
            return str(failure)
        except (OSError, ValueError, LookupError, subprocess.TimeoutExpired) as error:
            return f"{type(error).__name__}: {error}"
    return None


def run_trials(trials: Mapping[str, Trial]) -> int:
    """Gives the exit code. A run with no trial has failed too."""
    failed = 0
    with ThreadPoolExecutor(WORKERS) as pool:
        for name, failure in zip(trials, pool.map(failure_of, trials.values()), strict=True):
            if failure is not None:
                failed += 1
                print(f"FAIL {name}: {failure}", flush=True)
    print(f"{len(trials) - failed} passed, {failed} failed")
    return 1 if failed or not trials else 0
