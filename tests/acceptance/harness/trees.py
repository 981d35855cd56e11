"""A folder's files, on disk and in memory."""

from pathlib import Path

# Each file's bytes, by its path from the top.
Tree = dict[str, bytes]


def read_tree(root: Path) -> Tree:
    paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return {path.as_posix(): (root / path).read_bytes() for path in paths if ".git" not in path.parts}


def write_tree(tree: Tree, root: Path) -> None:
    for name, content in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
