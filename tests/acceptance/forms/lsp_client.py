"""As much of the language server protocol as an editor needs to show diagnostics and make quick fixes."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from harness.command import PATIENCE, Json, Plimsoll
from harness.trials import require

# An action's edit is asked for only when the action is chosen, as in VS Code and Neovim.
CAPABILITIES = {"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}}


class Client:
    def __init__(self, to_server: IO[bytes], from_server: IO[bytes]) -> None:
        self.to_server, self.from_server = to_server, from_server
        self.requests = 0
        # What was last published for each URI.
        self.published: dict[str, Json] = {}

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.to_server.flush()

    def receive(self) -> Json:
        headers = {}
        while line := self.from_server.readline().strip():
            name, _, value = line.partition(b": ")
            headers[name] = value
        require(headers, "the server ended, or did not answer")
        message: Json = json.loads(self.from_server.read(int(headers[b"Content-Length"])))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        return message

    def notify(self, method: str, params: Json) -> None:
        self.send({"method": method, "params": params})

    def request(self, method: str, params: Json) -> Json:
        """The whole response."""
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": params})
        while True:
            message = self.receive()
            if "method" not in message and message["id"] == self.requests:
                return message

    def await_diagnostics(self, uri: str, version: int) -> None:
        while self.published.get(uri, {}).get("version") != version:
            self.receive()


@contextmanager
def language_server(plimsoll: Plimsoll, root: Path) -> Iterator[Client]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [plimsoll.binary, "lsp"], cwd=root, env=plimsoll.environment, stdin=pipe, stdout=pipe
    ) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(PATIENCE, server.kill)
        watchdog.start()
        try:
            client = Client(server.stdin, server.stdout)
            client.request("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": CAPABILITIES})
            client.notify("initialized", {})
            yield client
        finally:
            watchdog.cancel()
            server.kill()


def edited(text: str, edits: list[Json]) -> str:
    """The protocol counts columns in UTF-16 units."""
    lines = [line.encode("utf-16-le") + b"\n\0" for line in text.split("\n")]

    def offset(position: dict[str, int]) -> int:
        return sum(map(len, lines[: position["line"]])) + 2 * position["character"]

    units = text.encode("utf-16-le")
    for edit in sorted(edits, key=lambda edit: offset(edit["range"]["start"]))[::-1]:
        start, end = offset(edit["range"]["start"]), offset(edit["range"]["end"])
        units = units[:start] + edit["newText"].encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le")
