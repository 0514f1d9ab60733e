import io

import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject
from pypdf.generic import NameObject as Name

writer = pypdf.PdfWriter()
font = DictionaryObject(
    {
        Name(key): Name(value)
        for key, value in {
            "/Type": "/Font",
            "/Subtype": "/Type1",
            "/BaseFont": "/Helvetica",
            "/Encoding": "/WinAnsiEncoding",
        }.items()
    }
)
for number in range(2):
    page, stream = writer.add_blank_page(300, 200), DecodedStreamObject()
    page[Name("/Resources")] = DictionaryObject(
        {Name("/Font"): DictionaryObject({Name("/F"): font})}
    )
    stream.set_data(
        b"BT /F 12 Tf 20 150 Td (Caf\xe9 %d) Tj 90 0 Td (5 \x80) Tj -90 -20 Td (Total) Tj ET"
        % number
    )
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
print(
    [page.extract_text() for page in reader.pages],
    reader.outline[0].title,
    pypdf.PdfReader("a.pdf").metadata.title,
)
print(reader.pages[0].extract_text(extraction_mode="layout"))
