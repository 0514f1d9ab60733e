"""Putting a rule's question to the person at the terminal."""

import getpass
import os
import sys

from ..integrations.asking import in_words, nobody
from ..result import Request, Verdict

_NOBODY = nobody("there is no terminal")
_PROMPT = "Allow it? Type y, or n and any reason: "


def _user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None


def ask_at_terminal(request: Request) -> Verdict:
    """The answer comes from the terminal itself, since standard input may be the script's."""
    try:
        if not os.isatty(2):
            return _NOBODY(request)
        keyboard = open("CONIN$" if sys.platform == "win32" else "/dev/tty", errors="replace")  # noqa: SIM115
    except OSError:
        return _NOBODY(request)
    with keyboard:
        if sys.platform != "win32":
            import termios

            # What was typed or pasted before the question is no answer to it.
            termios.tcflush(keyboard, termios.TCIFLUSH)
        # The script's output may have left the terminal hiding what is written.
        print(f"\x1b[0m\n{in_words(request)}", file=sys.stderr)
        while True:
            print(_PROMPT, end="", file=sys.stderr, flush=True)
            word, _, reason = keyboard.readline().strip().partition(" ")
            word = word.lower().rstrip(",.:")
            if word in ("y", "yes") and not reason:
                return Verdict(True, by=_user())
            if word in ("n", "no", ""):
                return Verdict(False, by=_user(), reason=reason.strip() or None)
