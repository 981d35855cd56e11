"""The command under test, and the programs that run beside it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .trials import require

Json = dict[str, Any]
Done = subprocess.CompletedProcess[str]

# Only a trial that fails waits this many seconds.
PATIENCE = 120
NO_CLUSTER = Path(__file__).resolve().parents[2] / "no-cluster.yaml"


class Plimsoll:
    def __init__(self, binary: str) -> None:
        self.binary = Path(binary).resolve()
        if not self.binary.is_file():
            sys.exit(f"{binary} is missing: run ./dev build")
        path = f"{self.binary.parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"KUBECONFIG": str(NO_CLUSTER), "PATH": path}

    def beside(self, folder: Path, *words: str, stdin: str = "") -> Done:
        """Runs any program, with the command on its PATH and no cluster in reach."""
        return subprocess.run(
            words, cwd=folder, env=self.environment, input=stdin, capture_output=True, text=True, timeout=PATIENCE
        )

    def attempt(self, folder: Path, *words: str, stdin: str = "") -> Done:
        """Runs the command, whatever comes of it."""
        return self.beside(folder, str(self.binary), *words, stdin=stdin)

    def run(self, folder: Path, *words: str, stdin: str = "") -> Done:
        """Runs the command, which must come to a verdict."""
        done = self.attempt(folder, *words, stdin=stdin)
        require(done.returncode in (0, 1), f"{words[0]} exits {done.returncode}: {done.stderr[:200]}")
        return done

    def check(self, folder: Path, *words: str, stdin: str = "") -> Json:
        """The report of `check`, with which its exit code must agree."""
        done = self.run(folder, "check", "--format", "json", *words, stdin=stdin)
        report: Json = json.loads(done.stdout)
        has_error = any(finding["severity"] == "error" for finding in report["findings"])
        require(done.returncode == has_error, f"exit {done.returncode} does not match the findings")
        return report


def faults(report: Json) -> list[Json]:
    """The errors and the warnings."""
    return [finding for finding in report["findings"] if finding["severity"] != "info"]
