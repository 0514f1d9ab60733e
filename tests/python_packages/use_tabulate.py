import tabulate

rows = [{"name": "Zoë", "cost": 1234.5, "n": None}, {"name": "two\nlines", "cost": 0.25, "n": 7}]
print(tabulate.__version__)
for style in tabulate.tabulate_formats:
    print(tabulate.tabulate(rows, headers="keys", tablefmt=style, floatfmt=",.2f"))
