"""The packages that Python has, against the same files on the CPython that runs the tests."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from amla_sandbox import Sandbox

ROOT = Path(__file__).parent.parent
SOURCES = tomllib.loads((ROOT / "build-support/sources.toml").read_text("utf-8"))
WHEELS = {name: source["wheel"] for name, source in SOURCES.items() if "wheel" in source}

SCRIPTS = {
    "yaml": r"""
import yaml
text = "\ufeffbase: &b {n: 0x1F, at: 2024-03-01T10:00:00Z}\r\ncafé:\r\n  <<: *b\r\n  big: 12345678901234567890\r\n  f: [.inf, 1e3, 1.5e+3, ~, !!binary aGk=]\r\n--- |\r\n  two\r\n"
for encoding in ("utf-8", "utf-16-le"):
    documents = list(yaml.safe_load_all(text.encode(encoding)))
    print(documents, yaml.safe_dump_all(documents, allow_unicode=True, width=20))
yaml.SafeLoader.add_multi_constructor("!", lambda loader, tag, node: {tag: node.value})
print(yaml.safe_load("a: !Ref b"), yaml.dump({"s": {1}, "t": (1, 2)}))
try:
    yaml.safe_load("a: [1\nb: 2")
except yaml.YAMLError as error:
    print(error)
""",
    "dateutil": """
from datetime import datetime, timedelta
from dateutil import easter, parser, relativedelta, rrule, tz
for text in ("3rd of May 2041 5pm", "2024-02-29T01:02:03.5+05:30", "Thu, 25 Sep 1903 10:49:41 GMT"):
    print(parser.parse(text).isoformat())
print(parser.parse("due 01/02/2025 or so", dayfirst=True, fuzzy=True), parser.isoparse("2025-W01-1"))
york = tz.gettz("America/New_York")
for when in (datetime(2024, 11, 3, 1, 30), datetime(2024, 3, 10, 2, 30), datetime(2030, 7, 1)):
    print(tz.datetime_ambiguous(when, york), tz.datetime_exists(when, york), when.replace(tzinfo=york))
print(tz.gettz("No/Where"), datetime(2024, 1, 1, tzinfo=tz.UTC).astimezone(tz.tzlocal()))
print(*rrule.rrulestr("FREQ=MONTHLY;BYDAY=-1FR;COUNT=3", dtstart=datetime(2025, 1, 1)), easter.easter(2026))
print(relativedelta.relativedelta(datetime(2025, 3, 1), datetime(2020, 2, 29)))
""",
    "bs4": r"""
from bs4 import BeautifulSoup, Comment
page = '<meta charset="windows-1252"><table><tr><th>Café<td class="a b">5&nbsp;€<!--x--><tr><td><a href=/q?a=1&amp;b>z</table><p>open'
for data in (page, page.encode("cp1252"), page.encode("utf-16"), page.encode("utf-8-sig")):
    soup = BeautifulSoup(data, "html.parser")
    print(soup.original_encoding, soup.get_text("|", strip=True), soup.select("tr:has(a) a[href*='=1']"))
soup.find(string=lambda text: isinstance(text, Comment)).extract()
soup.p.wrap(soup.new_tag("div", id="é"))
print(soup.prettify(formatter="html"), soup.select_one("td:-soup-contains('5')")["class"])
""",
    "openpyxl": """
import datetime, decimal, io, openpyxl
from openpyxl.comments import Comment
from openpyxl.formatting.rule import ColorScaleRule
from openpyxl.worksheet.datavalidation import DataValidation
row = ["é😀 <&>", 2**40, 0.1, decimal.Decimal("1.50"), True, None, datetime.datetime(2041, 5, 6, 7, 8, 9), datetime.time(1, 2), datetime.timedelta(hours=30)]
book = openpyxl.Workbook()
sheet = book.create_sheet("Año 1")
sheet.append(row)
sheet.merge_cells("A3:B4")
sheet["A1"].comment, sheet["C5"].hyperlink = Comment("note", "me"), "https://example.com"
sheet.conditional_formatting.add("B1:B9", ColorScaleRule(start_type="min", start_color="AA0000", end_type="max", end_color="00AA00"))
sheet.add_data_validation(DataValidation("list", formula1='"a,b"', sqref="D1"))
sheet.insert_rows(2)
book.save("a.xlsx")
sheet = openpyxl.load_workbook("a.xlsx")["Año 1"]
print(list(sheet.values), sheet.merged_cells, sheet["A1"].comment.text, sheet.data_validations.count)
book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
sheet = book.create_sheet()
for number in range(300):
    sheet.append([number, *row])
book.save(data)
print(list(openpyxl.load_workbook(data, read_only=True).active.values)[-1])
""",
    "pypdf": r"""
import io, pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject as Name
writer = pypdf.PdfWriter()
font = DictionaryObject({Name(key): Name(value) for key, value in {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}.items()})
for number in range(2):
    page, stream = writer.add_blank_page(300, 200), DecodedStreamObject()
    page[Name("/Resources")] = DictionaryObject({Name("/Font"): DictionaryObject({Name("/F"): font})})
    stream.set_data(b"BT /F 12 Tf 20 150 Td (Caf\xe9 %d) Tj 90 0 Td (5 \x80) Tj -90 -20 Td (Total) Tj ET" % number)
    page.replace_contents(stream)
    page.compress_content_streams()
writer.add_metadata({"/Title": "Größe"})
writer.add_outline_item(title="Second", page_number=1)
writer.write("a.pdf")
merged, data = pypdf.PdfWriter(), io.BytesIO()
merged.append("a.pdf")
merged.append("a.pdf", pages=(1, 2))
merged.encrypt("word", algorithm="RC4-128")
merged.write(data)
reader = pypdf.PdfReader(data, password="word")
print([page.extract_text() for page in reader.pages], reader.outline[0].title, pypdf.PdfReader("a.pdf").metadata.title)
print(reader.pages[0].extract_text(extraction_mode="layout"))
""",
    "jinja2": """
import jinja2, jinja2.sandbox, pathlib, traceback
pathlib.Path("base.html").write_text("<h1>{% block t %}{% endblock %}</h1>\\n{{ gone.x }}")
text = "{% extends 'base.html' %}{% block t %}{% for k, g in rows|groupby('k') %}{{ k }}={{ g|sum('n')|round(1) }} {{ g|tojson }}{% endfor %}{% endblock %}"
environment = jinja2.Environment(loader=jinja2.FileSystemLoader("."), autoescape=True)
rows = [{"k": "<é>", "n": 1.25}, {"k": "<é>", "n": 2}]
print(environment.from_string(text).render(rows=rows, gone={}))
try:
    environment.from_string(text).render(rows=rows)
except jinja2.UndefinedError as error:
    print(error, [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if "base" in frame.filename])
print(jinja2.sandbox.SandboxedEnvironment().from_string("{{ 1234567|filesizeformat }} {{ 'a b c'|wordwrap(3) }}").render())
""",
    "tabulate": """
import tabulate
rows = [{"name": "Zoë", "cost": 1234.5, "n": None}, {"name": "two\\nlines", "cost": 0.25, "n": 7}]
print(tabulate.__version__)
for style in tabulate.tabulate_formats:
    print(tabulate.tabulate(rows, headers="keys", tablefmt=style, floatfmt=",.2f"))
""",
    "markdown": """
import markdown
text = "[TOC]\\n\\n# Tïtle\\n\\n|a|b|\\n|-|-:|\\n|1|*2*|\\n\\n```py\\nx < 1\\n```\\n\\n'So'[^1] -- <b>on</b>\\n\\n[^1]: Note\\n\\n!!! tip\\n    Hi"
print(markdown.markdown(text, extensions=["extra", "toc", "smarty", "admonition", "codehilite", "nl2br"]))
import html.parser
print(html.parser.HTMLParser().feed("<a b=`c`>"))
""",
    "requests": """
import charset_normalizer, requests
request = requests.Request("POST", "https://bücher.example/a b", params={"q": "é"}, json={"a": 1}, auth=("u", "p")).prepare()
print(request.url, request.headers, request.body, requests.codes.teapot)
print(charset_normalizer.detect("Съешь же ещё этих мягких французских булок, да выпей чаю".encode("cp1251")))
""",
    "metadata": """
from importlib import metadata
print(metadata.version("pyYAML"), metadata.version("python.dateutil"), metadata.requires("jinja2"))
print(metadata.metadata("requests")["Summary"], metadata.packages_distributions()["bs4"])
print(sorted(metadata.entry_points(group="markdown.extensions").names))
print([file.read_text()[:40] for file in metadata.files("tabulate") if file.name == "LICENSE"])
try:
    metadata.version("pandas")
except metadata.PackageNotFoundError as error:
    print(error)
""",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_as_outside(name, tmp_path):
    folders = [str(ROOT / "build/third_party" / each / "site-packages") for each in WHEELS]
    env = {"PYTHONPATH": os.pathsep.join(folders), "TZ": "UTC"}
    command = [sys.executable, "-BS", "-Xutf8", "-c", SCRIPTS[name]]
    real = subprocess.check_output(command, env=env, cwd=tmp_path, encoding="utf-8")
    with Sandbox() as sandbox:
        result = sandbox.run(SCRIPTS[name], language="python")
    assert (result.stderr, result.stdout) == ("", real)


def shell(script):
    with Sandbox() as sandbox:
        return sandbox.run(script, language="shell")


def test_pip_lists_what_is_pinned():
    pinned = sorted(WHEELS.values(), key=lambda pin: pin.partition("==")[0])
    frozen = shell("pip freeze").stdout
    assert frozen.lower().replace("_", "-").split() == pinned
    pairs = [line.split("==") for line in frozen.split()]
    assert [line.split() for line in shell("pip3 list").stdout.splitlines()[2:]] == pairs
    listed = json.loads(shell("python3 -m pip list --format json").stdout)
    assert [[each["name"], each["version"]] for each in listed] == pairs
    assert shell("pip check").stdout == "No broken requirements found.\n"


def test_python_and_the_shell_have_the_same_zones():
    assert SOURCES["tzdata"]["requirement"] in WHEELS.values()


@pytest.mark.parametrize(
    ("script", "status", "expected"),
    [
        ("pip install PyYAML 'requests>=2' bs4", 0, "Requirement already satisfied: soupsieve>="),
        ("pip install -U pip; pip -q install jinja2 --user tabulate && echo ok", 0, "ok\n"),
        ("pip freeze > r.txt; pip install --no-cache-dir -r r.txt", 0, "satisfied: pypdf=="),
        (
            r"printf '\xef\xbb\xbfpypdf  # é\r\n\r\npywin32; os_name==\"nt\"\r\n' | tr -d '\\' > r;"
            "echo '-r r' > s; pip install -r s",
            0,
            "satisfied: pypdf in /usr/lib/python3.13/site-packages",
        ),
        ("echo '-r r' > r; pip install -r r", 1, "r includes itself"),
        ("pip install -r gone.txt", 1, "Could not open requirements file"),
        ("pip install -q pandas", 1, "pandas is not here: use `csv`"),
        ("pip install tabulate sympy", 1, "Sandbox(packages=[PATH]) or --package PATH"),
        ("pip install 'requests<2'", 1, "requests<2 is not here, but requests 2."),
        ("pip install 'requests[socks]'", 1, "PySocks is not here"),
        ("pip install -e .", 1, "put it on PYTHONPATH"),
        ("pip install --target lib pypdf", 1, "--target is not supported"),
        ("pip uninstall -y pypdf", 2, "invalid choice: 'uninstall'"),
        ("pip show Jinja2 markupsafe", 0, "Requires: \nRequired-by: Jinja2\n"),
        ("pip show pandas", 1, "WARNING: Package(s) not found: pandas\n"),
    ],
)
def test_pip(script, status, expected):
    result = shell(script)
    assert result.exit_code == status and expected in result.stdout + result.stderr, result


def test_a_saved_sandbox_still_has_its_imports():
    with Sandbox() as sandbox:
        sandbox.run("import yaml\nfrom tabulate import tabulate", language="python")
        saved = sandbox.save()
    with Sandbox.load(saved) as sandbox:
        result = sandbox.run("print(tabulate(yaml.safe_load('[[1]]')))", language="python")
    assert result.stdout == "-\n1\n-\n"
