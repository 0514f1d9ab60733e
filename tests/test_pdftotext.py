"""pdftotext. The exact outputs and the exit codes are those of Poppler 22.12."""

import sys

import pytest
from runners import ROOT

sys.path.append(str(ROOT / "bench"))

from pdf import write_pdf


def make_pdf(*pages):
    """Each page is a list of (x, y, text)."""
    draw = "BT /F 12 Tf {} {} Td ({}) Tj ET\n".format
    return write_pdf(["".join(draw(*piece) for piece in page) for page in pages])


PDF = make_pdf([(72, 700, "Café bill"), (72, 686, "Total 12.50")], [], [(72, 700, "End")])
CASES = [
    ("pdftotext a.pdf; cat a.txt", "Café bill\nTotal 12.50\n\n\f\fEnd\n\n\f", 0),
    ("pdftotext -f 3 -nopgbrk - - < a.pdf", "End\n\n", 0),
    ("pdftotext -layout -l 1 a.pdf -", "Café bill\nTotal 12.50\n\f", 0),
    ("pdftotext -f 4 a.pdf -", "", 99),
    ("pdftotext -nonsense a.pdf -", "", 99),
    ("pdftotext none.pdf -", "", 1),
    ("echo words > b.pdf; pdftotext b.pdf -", "", 1),
    ("pdftotext a.pdf no/a.txt", "", 2),
]


@pytest.mark.parametrize(("script", "stdout", "exit_code"), CASES)
def test_as_poppler(sandbox, script, stdout, exit_code):
    sandbox.fs.write("a.pdf", PDF)
    result = sandbox.run(script, "shell")
    assert (result.stdout, result.exit_code) == (stdout, exit_code), result.stderr


def test_layout_keeps_a_row_together(sandbox):
    cells = [(72, 700, "Tea"), (72, 686, "Cake"), (300, 700, "3"), (300, 686, "4")]
    sandbox.fs.write("a.pdf", make_pdf(cells))
    assert sandbox.shell("pdftotext -layout -nopgbrk a.pdf - | tr -s ' '") == "Tea 3\nCake 4\n"


def test_a_file_with_no_text_says_so(sandbox):
    sandbox.fs.write("a.pdf", make_pdf([]))
    assert "no OCR" in sandbox.run("pdftotext a.pdf -", "shell").stderr
