"""Random sessions against git 2.39. Run it with --wasm."""

from harness import main

from git_sessions import generate  # isort: skip

main(generate)
