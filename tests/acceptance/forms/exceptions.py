"""The cases in which a builder has its own way. exceptions.toml lists them, and each must still be needed."""

import tomllib
from dataclasses import dataclass

from harness.cases import ACCEPTANCE
from harness.command import Done
from harness.trees import Tree
from harness.trials import require

from .outcome import Fixed, Outcome


@dataclass(frozen=True)
class Refusal:
    why: str
    refuses: str

    def require_needed(self, build: Done) -> None:
        holds = build.returncode != 0 and self.refuses in build.stderr
        require(holds, f"its exception is stale: the builder does not refuse with {self.refuses!r}")


@dataclass(frozen=True)
class Lack:
    why: str
    lacks: str
    prints: str

    def require_needed(self, build: Done) -> None:
        require(self.prints in build.stdout, f"its exception is stale: the builder does not print {self.prints!r}")

    def expected(self, plain: Outcome, tree: Tree) -> Outcome:
        lacked = [finding for finding in plain.findings if finding.rule == self.lacks]
        require(len(lacked) == 1, f"its exception is stale: plain files have {len(lacked)} findings of {self.lacks}")
        kept = [finding for finding in plain.findings if finding not in lacked]
        if not lacked[0].fix:
            return Outcome(kept, plain.safe, plain.unsafe)
        require(not any(finding.fix for finding in kept), "its exception would hide another finding's fix")
        return Outcome(kept, Fixed(0, tree), Fixed(0, tree))


def read_exceptions() -> dict[tuple[str, str], Refusal | Lack]:
    """Each by its form and its case."""
    forms = tomllib.loads((ACCEPTANCE / "exceptions.toml").read_text())
    return {
        (form, case): Refusal(**keys) if "refuses" in keys else Lack(**keys)
        for form, cases in forms.items()
        for case, keys in cases.items()
    }
