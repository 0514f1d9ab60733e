"""pdftotext. The exact outputs and the exit codes are those of Poppler 22.12."""

import pytest


def make_pdf(*pages):
    """Each page is a list of (x, y, text)."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        drawn = "".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in page)
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        ]
    body, size = "%PDF-1.4\n", len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode("latin-1")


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
