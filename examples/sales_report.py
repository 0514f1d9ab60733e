"""An agent's script turns a 50 MB CSV into three lines, and calls a constrained tool with them."""

import random
import time

from amla_sandbox import create_sandbox_tool, precompile_module

CSV_BYTES = 50_000_000

SHELL = r"""
awk -F, 'NR > 1 { revenue[$4] += $5 * $6 }
         END { for (p in revenue) printf "%s %.2f\n", p, revenue[p] }' sales.csv |
  sort -k2 -rn | head -3 | tee top.txt

products=$(cut -d' ' -f1 top.txt | jq -Rsc 'split("\n")[:-1]')
tool promote --products "$products" --discount 10 | jq -r .status
tool promote --products "$products" --discount 90 || echo "not promoted"
"""

PYTHON = """
import csv
from collections import Counter

revenue = Counter()
with open("sales.csv") as file:
    rows = csv.reader(file)
    next(rows)
    for _, _, _, product, qty, price in rows:
        revenue[product] += int(qty) * float(price)
top = dict(revenue.most_common(3))
for product, total in top.items():
    print(f"{product} {total:.2f}")

print(promote(products=list(top), discount=10)["status"])
try:
    promote(products=list(top), discount=90)
except CapabilityError as error:
    print(error)
"""


def make_sales(size: int) -> str:
    rng = random.Random(1)
    regions = ["north", "south", "east", "west"]
    rows = ["id,date,region,product,qty,price\n"]
    while size > 0:
        day = f"2026-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
        product = f"product-{int(rng.expovariate(0.05)):03}"
        sale = f"{rng.randrange(1, 13)},{rng.randrange(99, 50000) / 100:.2f}"
        rows.append(f"{len(rows)},{day},{rng.choice(regions)},{product},{sale}\n")
        size -= len(rows[-1])
    return "".join(rows)


def promote(products: list[str], discount: int) -> dict[str, str]:
    """Put products on the front page, with a discount in percent."""
    return {"status": f"promoted {len(products)} products at {discount}% off"}


def main() -> None:
    precompile_module()
    sales = make_sales(CSV_BYTES)
    tool = create_sandbox_tool(tools=[promote], constraints={"promote": {"discount": ">=0, <=25"}})
    tool.sandbox.fs.write("sales.csv", sales)
    for language, script in {"bash": SHELL, "Python": PYTHON}.items():
        started = time.perf_counter()
        answer = tool.run(script)
        seconds = time.perf_counter() - started
        print(f"The agent's script, in {language}:\n{script}\nWhat the model reads:\n\n{answer}")
        print(f"{len(sales):,} bytes in, {len(answer.encode())} to the model, {seconds:.2f} s\n")

    print("The audit trail:\n")
    for entry in tool.sandbox.audit:
        if entry.type == "tool_call":
            verdict = "allowed" if entry.data["allowed"] else "REFUSED"
            print(f"{verdict}  {entry.data['method']} {entry.data['params']}")


if __name__ == "__main__":
    main()
