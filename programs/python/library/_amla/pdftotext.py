"""Poppler's pdftotext, as far as pypdf allows. The words are the same; the spacing can differ."""

import argparse
import io
import logging
import sys
from pathlib import Path

import pypdf

UNREADABLE, UNWRITABLE, WRONG_USE = 1, 2, 99
LINE_ENDS = {"unix": "\n", "dos": "\r\n", "mac": "\r"}


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("pdftotext", allow_abbrev=False, description=__doc__)
    parser.add_argument("-f", type=int, default=1, metavar="N", help="the first page")
    parser.add_argument("-l", type=int, default=0, metavar="N", help="the last page")
    parser.add_argument("-layout", action="store_true", help="keep columns in their places")
    parser.add_argument("-raw", action="store_true", help="keep the order of the file (default)")
    parser.add_argument("-nopgbrk", action="store_true", help="put no form feed after a page")
    parser.add_argument("-enc", choices=["UTF-8"], help="the encoding")
    parser.add_argument("-eol", choices=LINE_ENDS, default="unix", help="how lines end")
    parser.add_argument("-upw", "-opw", metavar="PASSWORD", help="the password")
    parser.add_argument("-q", action="store_true", help="print no messages")
    parser.add_argument("pdf", help="the PDF file, or - for standard input")
    parser.add_argument("text", nargs="?", help="the text file, or - for standard output")
    try:
        return parser.parse_intermixed_args(words)
    except SystemExit as end:
        sys.exit(WRONG_USE if end.code else 0)


def page_text(page: pypdf.PageObject, layout: bool) -> str:
    if page.get_contents() is None:
        return ""
    text = page.extract_text(extraction_mode="layout" if layout else "plain")
    # The layout mode leaves out text that is rotated or inside a form.
    if layout and len("".join(text.split())) < len("".join((plain := page.extract_text()).split())):
        logging.warning("a page has text that -layout would lose, so it is not laid out")
        text, layout = plain, False
    lines = [line.rstrip() for line in text.splitlines()]
    return "\n".join(lines).strip("\n") + ("\n" if layout else "\n\n") if any(lines) else ""


def read_pages(options: argparse.Namespace) -> list[str]:
    data = sys.stdin.buffer.read() if options.pdf == "-" else Path(options.pdf).read_bytes()
    pages = pypdf.PdfReader(io.BytesIO(data), password=options.upw).pages
    first = max(options.f, 1)
    last = options.l if 0 < options.l < len(pages) else len(pages)
    if first > last:
        logging.error(f"the first page ({first}) can not be after the last page ({last})")
        sys.exit(WRONG_USE)
    return [page_text(pages[index], options.layout) for index in range(first - 1, last)]


def main(words: list[str]) -> int:
    options = parse(words)
    level = logging.CRITICAL if options.q else logging.WARNING
    logging.basicConfig(format="pdftotext: %(message)s", level=level)
    if options.pdf == "-" and not options.text:
        logging.error("name the text file, or -, when the PDF is standard input")
        return WRONG_USE
    try:
        pages = read_pages(options)
    except Exception as error:  # pypdf raises all kinds for a damaged file
        logging.error(f"{options.pdf}: {error}")
        return UNREADABLE
    if not any(pages):
        logging.warning(f"{options.pdf} has no text: it may be a scan, and there is no OCR here")
    text = "".join(page + ("" if options.nopgbrk else "\f") for page in pages)
    data = text.replace("\n", LINE_ENDS[options.eol]).encode(errors="replace")
    target = options.text or options.pdf.removesuffix(".pdf").removesuffix(".PDF") + ".txt"
    try:
        (sys.stdout.buffer.write if target == "-" else Path(target).write_bytes)(data)
    except OSError as error:
        logging.error(f"{target}: {error.strerror}")
        return UNWRITABLE
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
