"""What plimsoll makes of one folder, in terms that every form shares, and how two such outcomes differ."""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from harness.command import Json
from harness.trees import Tree

FOLDER = "k8s/"
PROFILE = "plimsoll.yaml"


class Finding(NamedTuple):
    rule: str
    severity: str
    file: str
    line: int
    message: str
    fix: str | None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}[{self.rule}] {self.message} (fix: {self.fix})"


@dataclass(frozen=True)
class Fixed:
    count: int
    tree: Tree


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    safe: Fixed
    unsafe: Fixed


def findings_of(report: Json) -> list[Finding]:
    return [Finding(*(finding[key] for key in Finding._fields)) for finding in report["findings"]]


def broken_promises(outcome: Outcome) -> Iterator[str]:
    promised = Counter(finding.fix for finding in outcome.findings)
    if promised["safe"] != outcome.safe.count:
        yield f"promise: {promised['safe']} safe fixes offered, {outcome.safe.count} made"
    if (offered := promised["safe"] + promised["unsafe"]) != outcome.unsafe.count:
        yield f"promise: {offered} safe and unsafe fixes offered, {outcome.unsafe.count} made"


def differences(plain: Outcome, other: Outcome) -> Iterator[str]:
    theirs, ours = Counter(plain.findings), Counter(other.findings)
    yield from (f"lacks {finding}" for finding in (theirs - ours).elements())
    yield from (f"adds  {finding}" for finding in (ours - theirs).elements())
    yield from different_bytes("fix", plain.safe.tree, other.safe.tree)
    yield from different_bytes("fix --unsafe", plain.unsafe.tree, other.unsafe.tree)


def different_bytes(after: str, plain: Tree, other: Tree) -> Iterator[str]:
    for name in sorted(plain.keys() | other.keys()):
        if plain.get(name) != other.get(name):
            theirs, ours = (tree.get(name, b"").decode().splitlines(keepends=True) for tree in (plain, other))
            changed = [line for line in difflib.ndiff(theirs, ours) if line[0] in "+-"]
            yield f"bytes of {name} after {after}: {len(changed)} lines differ, first {changed[:3]}"
