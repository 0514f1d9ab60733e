"""Write the JavaScript library as C arrays: embed_js.py LIBRARY_FOLDER OUT_FILE."""

import sys
from pathlib import Path


def main() -> None:
    library, out = map(Path, sys.argv[1:])
    arrays, rows = [], []
    for index, path in enumerate(sorted(library.rglob("*.js"))):
        text = path.read_bytes()
        name = path.relative_to(library).with_suffix("").as_posix()
        literal = "".join(
            chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
            for byte in text
        )
        arrays.append(f'static char js_source_{index}[] = "{literal}";\n')
        rows.append(f'    {{"{name}", js_source_{index}, {len(text)}}},\n')
    out.write_text(f"{''.join(arrays)}static JsSource js_sources[] = {{\n{''.join(rows)}{{0}}}};\n")


if __name__ == "__main__":
    main()
