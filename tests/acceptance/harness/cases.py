"""Reads the cases, and lays out their files. The heads of cases.toml and repos.toml explain the keys."""

import hashlib
import re
import string
import sys
import tomllib
from pathlib import Path
from typing import Any

from .command import Json, Plimsoll
from .trees import Tree, read_tree, write_tree
from .trials import require

Case = dict[str, Any]

ACCEPTANCE = Path(__file__).resolve().parent.parent
REFERENCE = ACCEPTANCE / "reference"
SHORT_NAMES = {"c": "k8s/configmap.yaml", "d": "k8s/deployment.yaml", "all": "k8s/"}
ALPHABETS = {"HEX": "0123456789abcdef", "MIX": string.ascii_letters + string.digits}


def agent_cases(file: Path = ACCEPTANCE / "cases.toml") -> dict[str, Case]:
    """The cases on one agent, with their files named as those on repositories name them."""
    cases = tomllib.loads(file.read_text())
    for case in cases.values():
        for change in case.get("cut", []) + case.get("edit", []):
            change[0] = SHORT_NAMES[change[0]]
        if "profile" in case:
            case["files"] = {"plimsoll.yaml": case["profile"] + "\n"}
    return cases


def repository_cases(folder: Path = ACCEPTANCE) -> dict[str, Case]:
    """The cases of every repos*.toml, each named `group/case`."""
    return {
        f"{group}/{name}": case
        for file in sorted(folder.glob("repos*.toml"))
        for group, cases in tomllib.loads(file.read_text()).items()
        for name, case in cases.items()
    }


def choose(cases: dict[str, Case], wanted: list[str]) -> dict[str, Case]:
    """Those that are named, or whose group is. With no name, all."""
    chosen = {} if wanted else cases
    for word in wanted:
        named = {name: case for name, case in cases.items() if word in (name, name.partition("/")[0])}
        if not named:
            sys.exit(f"there is no group or case {word}")
        chosen |= named
    return chosen


def made_up(text: str) -> str:
    """Turns %HEX32% or %MIX40% into that many characters that look random."""

    def characters(match: re.Match[str]) -> str:
        alphabet, digest = ALPHABETS[match[1]], hashlib.shake_128(match[0].encode()).digest(int(match[2]))
        return "".join(alphabet[byte % len(alphabet)] for byte in digest)

    return re.sub(r"%(HEX|MIX)(\d+)%", characters, text)


def tree_of(case: Case) -> Tree:
    copies = [(folder, "k8s") for folder in case.get("put", ["k8s"])] + list(case.get("copy", {}).items())
    texts = {
        Path(folder, name).as_posix(): content.decode()
        for folder, source in copies
        for name, content in read_tree(REFERENCE / source).items()
    }
    texts |= case.get("files", {})
    for name in case.get("drop", []):
        del texts[name]
    for name, start, end in case.get("cut", []):
        text, at = texts[name], texts[name].index(start)
        texts[name] = text[:at] + (text[text.index(end, at) :] if end else "")
    for target, old, new in case.get("edit", []):
        names = [name for name in texts if name.startswith(target) and old in texts[name]]
        require(names, f"broken case: {old!r} is not in {target}")
        for name in names:
            texts[name] = texts[name].replace(old, new, -1 if target.endswith("/") else 1)
    return {name: made_up(text).encode() for name, text in texts.items()}


def write_cases(cases: dict[str, Case], folder: Path) -> None:
    for name, case in cases.items():
        write_tree(tree_of(case), folder / name)


def set_up(plimsoll: Plimsoll, case: Case, root: Path) -> None:
    write_tree(tree_of(case), root)
    if "before" in case:
        done = plimsoll.beside(root, "sh", "-ec", case["before"])
        require(done.returncode == 0, f"set-up: {done.stderr[:200]}")


def require_rules(case: Case, found: list[Json]) -> None:
    """The findings are of every rule that the case expects, and of no rule that it does not allow."""
    rules, expected = {finding["rule"] for finding in found}, set(case.get("expect", []))
    allowed = expected | set(case.get("may", []))
    require(expected <= rules <= allowed, f"got {sorted(rules)}, want {sorted(expected)}")


def line_of(finding: Json, root: Path) -> str:
    """The text that a finding points at."""
    number: int = finding["line"]
    return Path(root, finding["file"]).read_text().splitlines()[number - 1]
