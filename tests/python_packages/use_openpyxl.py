import datetime
import decimal
import io

import openpyxl
from openpyxl.comments import Comment
from openpyxl.formatting.rule import ColorScaleRule
from openpyxl.worksheet.datavalidation import DataValidation

row = [
    "é😀 <&>",
    2**40,
    0.1,
    decimal.Decimal("1.50"),
    True,
    None,
    datetime.datetime(2041, 5, 6, 7, 8, 9),
    datetime.time(1, 2),
    datetime.timedelta(hours=30),
]
book = openpyxl.Workbook()
sheet = book.create_sheet("Año 1")
sheet.append(row)
sheet.merge_cells("A3:B4")
sheet["A1"].comment, sheet["C5"].hyperlink = Comment("note", "me"), "https://example.com"
sheet.conditional_formatting.add(
    "B1:B9",
    ColorScaleRule(start_type="min", start_color="AA0000", end_type="max", end_color="00AA00"),
)
sheet.add_data_validation(DataValidation("list", formula1='"a,b"', sqref="D1"))
sheet.insert_rows(2)
book.save("a.xlsx")
sheet = openpyxl.load_workbook("a.xlsx")["Año 1"]
print(
    list(sheet.values), sheet.merged_cells, sheet["A1"].comment.text, sheet.data_validations.count
)
book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
sheet = book.create_sheet()
for number in range(300):
    sheet.append([number, *row])
book.save(data)
print(list(openpyxl.load_workbook(data, read_only=True).active.values)[-1])
