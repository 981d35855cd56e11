"""The folder through the JavaScript API, under Node."""

import json
import subprocess
import sys
from pathlib import Path

from harness.command import PATIENCE, Json
from harness.trees import Tree
from harness.trials import require

from .outcome import Fixed, Outcome, findings_of


def ask_node(site: Path, trees: dict[str, Tree]) -> dict[str, Json]:
    """What the API says of each tree. One process serves them all."""
    if not (site / "plimsoll.js").is_file():
        sys.exit(f"{site} has no plimsoll.js: run ./dev build")
    files = {
        case: [{"name": name, "text": text.decode()} for name, text in tree.items()] for case, tree in trees.items()
    }
    command = ["node", str(Path(__file__).with_suffix(".mjs")), str(site)]
    done = subprocess.run(
        command, input=json.dumps(files).encode(), stdout=subprocess.PIPE, timeout=PATIENCE, check=True
    )
    answers: dict[str, Json] = json.loads(done.stdout)
    return answers


def outcome_of(answer: Json) -> Outcome:
    require("thrown" not in answer, f"it throws {answer.get('thrown')}")

    def fixed(result: Json) -> Fixed:
        return Fixed(result["applied"], {file["name"]: file["text"].encode() for file in result["files"]})

    return Outcome(findings_of(answer["report"]), fixed(answer["safe"]), fixed(answer["unsafe"]))
