"""Advice that follows the traceback of something that works elsewhere, but not here."""

import glob
import re
import sys

import _amla_native

from _amla import network

ADDING = (
    "nothing can be installed here, and `pip list` shows what there is. The operator can add "
    "pure-Python packages with Sandbox(packages=[PATH]) or --package PATH"
)
THREADS = "there is no fork here: use concurrent.futures.ThreadPoolExecutor, or subprocess"
HTML_PARSER = 'use BeautifulSoup(text, "html.parser")'
# By the names of modules and of distributions, in lower case. A test imports what is in backticks.
INSTEAD = {
    "httpx aiohttp httplib2 pycurl": "use `requests`, with threads to overlap calls",
    "boto3 botocore openai anthropic paramiko psycopg psycopg2 pymysql redis": network.ADVICE,
    "pandas polars duckdb pyarrow": (
        "use `csv` or `openpyxl` to read tables, `sqlite3` to join and group them, `statistics` "
        "for figures, and `tabulate` to print them"
    ),
    "numpy scipy sklearn scikit-learn statsmodels": (
        "use lists with `math` and `statistics`, which has quantiles, correlation, "
        "linear_regression and NormalDist"
    ),
    "matplotlib seaborn plotly altair": "write a chart as SVG text, or with `openpyxl.chart`",
    "pil pillow cv2 opencv-python": "images cannot be edited, but show(path) lets you see one",
    "lxml": f"use `xml.etree.ElementTree` for XML; for HTML, {HTML_PARSER}",
    "html5lib selectolax parsel": HTML_PARSER,
    "xmltodict defusedxml": "use `xml.etree.ElementTree`",
    "docx python-docx docx2txt": (
        "read word/document.xml from the file, with `zipfile` and `xml.etree.ElementTree`"
    ),
    "pptx python-pptx": (
        "read ppt/slides/*.xml from the file, with `zipfile` and `xml.etree.ElementTree`"
    ),
    "pypdf2 pdfplumber pdfminer pdfminer-six fitz pymupdf": "use `pypdf`",
    "xlsxwriter xlrd xlwt": "use `openpyxl`, which reads and writes .xlsx but not .xls",
    "ruamel ruamel-yaml": "use `yaml`",
    "toml tomli": "use `tomllib`, which only reads",
    "pytz": "use `zoneinfo`",
    "arrow pendulum dateparser": "use `dateutil` and `zoneinfo`",
    "chardet": "use `charset_normalizer.detect`",
    "orjson ujson simplejson": "use `json`",
    "markdown2 mistune markdown_it markdown-it-py": "use `markdown`",
    "prettytable rich": "use `tabulate` for tables",
    "rapidfuzz fuzzywuzzy thefuzz": "use `difflib`",
    "pkg_resources": "use `importlib.metadata`",
    "sqlalchemy": "use `sqlite3`",
    "pytest": "use `unittest`",
    "venv virtualenv ensurepip": "run python3 itself",
    "ctypes _ctypes cffi": "native code cannot be loaded, but `struct` reads binary data",
    "curses readline tkinter turtle": "there is no terminal or screen, so use print and input",
}
ADDON = "amla-sandbox-pandas"
# What that has, and what it offers in place of other packages.
IN_ADDON = "matplotlib numpy pandas pil pillow"
WITH_ADDON = {
    "polars duckdb pyarrow fastparquet": "use `pandas` or `sqlite3`; Parquet cannot be read",
    "scipy sklearn scikit-learn statsmodels": "use `numpy` and `statistics`",
    "seaborn plotly altair": "use `matplotlib`",
    "cv2 opencv-python": "use `PIL`",
}


def instead_of(name: str) -> str | None:
    has_addon = "_amla_pandas" in sys.modules
    hints = WITH_ADDON | INSTEAD if has_addon else INSTEAD
    hint = next((hint for names, hint in hints.items() if name.lower() in names.split()), None)
    if name.lower() not in IN_ADDON.split():
        return hint
    return None if has_addon else f"{hint}. For the real one, the operator must install {ADDON}"


def for_missing_module(name: str) -> str | None:
    package, _, inner = name.partition(".")
    files = glob.escape(name.replace(".", "/")) + ".*"
    if any(
        each.endswith((".so", ".pyd"))
        for top in sys.path
        for each in glob.glob(files, root_dir=top or None)
    ):
        return f"{name} is native code, which cannot be loaded here"
    if advice := instead_of(package):
        return f"{package} is not here: {advice}"
    if inner or package in sys.stdlib_module_names:
        return THREADS if name == "_posixshmem" else None
    return ADDING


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
            return for_missing_module(name)
        case ValueError() if type(error).__name__ == "FeatureNotFound":
            return f"lxml and html5lib are not here: {INSTEAD['lxml']}"
        case AttributeError(name="fork"):
            return THREADS
        case NameError(name=str(name)) if _amla_native.read_tools() and (
            tool := nearest_tool(name)
        ):
            return f"there is a tool called {tool}"
    return None
