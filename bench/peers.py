"""Installs each peer in an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE.parent / ".venv" / "peers"
FROM_PYPI = {
    "bashkit": "bashkit",
    "quickjs-rs": "quickjs-rs",
    "monty": "pydantic-monty",
    "original": "amla-sandbox",
    "mcp-sdk": "mcp",  # Not a peer, but what our own server needs.
}
FROM_NPM = {
    "just-bash": "just-bash",
    "bashkit-node": "@everruns/bashkit",
    "bashkit-wasm": "@everruns/bashkit-wasm",
}


def python_of(engine: str) -> str:
    package = FROM_PYPI.get(engine.removesuffix("-async"))
    return str(HOME / package / "bin" / "python") if package else sys.executable


def find_tool(name: str) -> str | None:
    return shutil.which(name, path=os.environ.get("AMLA_REFERENCE")) or shutil.which(name)


def install(peer: str) -> str:
    """Returns the peer's version. Delete .venv/peers to get the newest."""
    folder = HOME / FROM_PYPI.get(peer, peer)
    version = folder / "version"
    if version.exists():
        return version.read_text()
    print(f"installing {peer}", file=sys.stderr)
    if peer in FROM_PYPI:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python_of(peer), "-m", "pip", "install", "-q", folder.name], check=True)
        ask = f"import importlib.metadata as m; print(m.version({folder.name!r}), end='')"
        version.write_text(subprocess.check_output([python_of(peer), "-c", ask], text=True))
    else:
        package = FROM_NPM[peer]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text("{}")
        (folder / "index.mjs").write_text(f'export * from "{package}";')
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", package], cwd=folder, check=True
        )
        described = json.loads((folder / "node_modules" / package / "package.json").read_text())
        version.write_text(described["version"])
    return version.read_text()
