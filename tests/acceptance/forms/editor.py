"""The folder through the language server: its diagnostics, and its quick fixes made one by one."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from harness.command import Json, Plimsoll
from harness.trees import Tree, write_tree
from harness.trials import require

from .lsp_client import Client, edited, language_server
from .outcome import FOLDER, Finding, Fixed, Outcome

SEVERITIES = {1: "error", 2: "warning", 3: "info"}


class Editor:
    """It has every manifest open, and never saves."""

    def __init__(self, client: Client, tree: Tree, root: Path) -> None:
        self.client, self.tree, self.version = client, dict(tree), 0
        self.names = {(root / name).as_uri(): name for name in tree}
        self.open = [uri for uri, name in self.names.items() if name.startswith(FOLDER)]
        for uri in self.open:
            document = {"uri": uri, "languageId": "yaml", "version": self.version, "text": self.text(uri)}
            client.notify("textDocument/didOpen", {"textDocument": document})
        for uri in self.open:
            client.await_diagnostics(uri, self.version)

    def text(self, uri: str) -> str:
        return self.tree[self.names[uri]].decode()

    def quick_fixes(self, uri: str) -> list[Json]:
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": self.text(uri).count("\n") + 1, "character": 0}}
        params = {"textDocument": {"uri": uri}, "range": whole, "context": {"diagnostics": [], "only": ["quickfix"]}}
        actions: list[Json] = self.client.request("textDocument/codeAction", params)["result"]
        return actions

    def findings(self) -> list[Finding]:
        offered = {uri: self.quick_fixes(uri) for uri in self.open}
        return [
            self.finding(uri, diagnostic, offered.get(uri, []))
            for uri, published in self.client.published.items()
            for diagnostic in published["diagnostics"]
        ]

    def finding(self, uri: str, diagnostic: Json, actions: list[Json]) -> Finding:
        return Finding(
            rule=diagnostic["code"],
            severity=SEVERITIES[diagnostic["severity"]],
            file=self.names[uri],
            line=diagnostic["range"]["start"]["line"] + 1,
            message=diagnostic["message"].partition("\nhelp: ")[0],
            fix=next((safety(action) for action in actions if diagnostic in action["diagnostics"]), None),
        )

    def make(self, action: Json) -> bool:
        """Whether the server gave the action's edit, which it may withhold."""
        resolved = self.client.request("codeAction/resolve", action)
        if "error" in resolved:
            return False
        for uri, edits in resolved["result"]["edit"]["changes"].items():
            self.tree[self.names[uri]] = edited(self.text(uri), edits).encode()
            self.version += 1
            document, change = {"uri": uri, "version": self.version}, {"text": self.text(uri)}
            self.client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
            self.client.await_diagnostics(uri, self.version)
        return True

    def make_one(self, allowed: set[str]) -> bool:
        """Makes the first quick fix that is allowed and is not withheld, if there is one."""
        actions = (action for uri in self.open for action in self.quick_fixes(uri) if safety(action) in allowed)
        return any(self.make(action) for action in actions)

    def fix(self, allowed: set[str]) -> Fixed:
        """Makes quick fixes until none is left, and counts the findings that offered one and are gone."""
        seen, offered = [dict(self.tree)], words(finding for finding in self.findings() if finding.fix in allowed)
        while self.make_one(allowed):
            require(self.tree not in seen, "the quick fixes go round in a circle")
            seen.append(dict(self.tree))
        return Fixed((offered - words(self.findings())).total(), self.tree)


def words(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    """What stays of a finding when an edit moves its line."""
    return Counter((finding.file, finding.message) for finding in findings)


def safety(action: Json) -> str:
    return "safe" if action.get("isPreferred") else "unsafe"


def through_editor(plimsoll: Plimsoll, tree: Tree, root: Path) -> Outcome:
    write_tree(tree, root)
    with language_server(plimsoll, root) as client:
        editor = Editor(client, tree, root)
        findings, safe = editor.findings(), editor.fix({"safe"})
    with language_server(plimsoll, root) as client:
        return Outcome(findings, safe, Editor(client, tree, root).fix({"safe", "unsafe"}))
