"""Advice that follows the traceback of something that works elsewhere, but not here."""

import re

import _amla_native

from _amla import network

NO_PACKAGES = "packages cannot be installed here"
THREADS = "there is no fork here: use concurrent.futures.ThreadPoolExecutor, or subprocess"
MISSING = {
    "requests httpx aiohttp urllib3 boto3 openai anthropic": f"use urllib; {network.ADVICE}",
    "numpy pandas polars scipy sklearn": f"{NO_PACKAGES}: use csv, statistics, math and sqlite3",
    "matplotlib seaborn plotly PIL": f"{NO_PACKAGES}: a chart can be written as SVG text",
    "yaml bs4 lxml openpyxl dateutil pytz tabulate pip": f"{NO_PACKAGES}: use the standard library",
    "venv ensurepip": f"{NO_PACKAGES}, so run python3 itself",
    "pytest": f"{NO_PACKAGES}: use unittest",
    "ctypes _ctypes cffi": "native code cannot be loaded here: struct and array read binary data",
    "curses readline tkinter turtle": "there is no terminal or screen here: use print and input",
    "_posixshmem": THREADS,
}


def nearest_tool(name: str) -> str | None:
    import difflib

    lines = _amla_native.read_tools().decode().splitlines()
    names = [
        re.sub(r"[-/.:]", "_", line[1:].removeprefix("mcp:")) for line in lines if line[:1] == "T"
    ]
    return next(iter(difflib.get_close_matches(name, names, 1, 0.7)), None)


def hint_for(error: BaseException) -> str | None:
    match error:
        case ModuleNotFoundError(name=str(name)):
            return next((hint for names, hint in MISSING.items() if name in names.split()), None)
        case AttributeError(name="fork"):
            return THREADS
        case NameError(name=str(name)) if _amla_native.read_tools() and (
            tool := nearest_tool(name)
        ):
            return f"there is a tool called {tool}"
    return None
