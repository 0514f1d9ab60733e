"""The tasks that tokens.py counts: a made-up shop, its tools, and each task done both ways."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

# Makes calls at once, as one turn of the model, and returns their results.
Turn = Callable[..., list[Any]]


class Customer(TypedDict):
    id: str
    name: str
    email: str
    country: str
    plan: str


class Payment(TypedDict):
    id: str
    customer: str
    cents: int
    currency: str
    status: Literal["paid", "failed"]
    created: str
    description: str


class Page(TypedDict):
    payments: list[Payment]
    pages: int


class Transcript(TypedDict):
    title: str
    text: str


class Receipt(TypedDict):
    id: str
    status: str


_random = random.Random(1)
CUSTOMERS = [
    Customer(
        id=f"cus_{_random.getrandbits(32):08x}",
        name=f"Customer {number}",
        email=f"customer{number}@example.com",
        country=_random.choice(["NO", "DE", "US", "JP"]),
        plan=_random.choice(["starter", "team", "business"]),
    )
    for number in range(60)
]
PAYMENTS = [
    Payment(
        id=f"pay_{_random.getrandbits(48):012x}",
        customer=_random.choice(CUSTOMERS)["id"],
        cents=_random.randrange(500, 90_000),
        currency="USD",
        status="failed" if _random.random() < 0.15 else "paid",
        created=f"2026-03-{1 + number // 10:02}T{8 + number % 10:02}:"
        f"{_random.randrange(60):02}:00Z",
        description=_random.choice(["Monthly subscription", "Extra seats", "Storage add-on"]),
    )
    for number in range(300)
]
_REMARKS = [
    "We expect to add about {} seats before the end of the quarter, if the budget holds.",
    "The export took {} minutes last week, and our finance team has asked about it twice.",
    "Could you send the security review again? It went to {} people, but not to legal.",
    "That works for us, as long as the first {} days are billed at the current rate.",
]
TRANSCRIPT = "\n".join(
    f"{('Seller', 'Buyer')[line % 2]}: {_random.choice(_REMARKS).format(_random.randrange(2, 90))}"
    for line in range(300)
)


def find_customer(email: str) -> Customer:
    """Find a customer by email address."""
    return next(customer for customer in CUSTOMERS if customer["email"] == email)


def get_customer(id: str) -> Customer:
    """Get a customer by id."""
    return next(customer for customer in CUSTOMERS if customer["id"] == id)


def list_payments(
    customer: str | None = None, status: Literal["paid", "failed"] | None = None, page: int = 1
) -> Page:
    """List this month's payments, oldest first, 50 to a page."""
    found = [
        payment
        for payment in PAYMENTS
        if customer in (None, payment["customer"]) and status in (None, payment["status"])
    ]
    return Page(payments=found[50 * (page - 1) : 50 * page], pages=(len(found) + 49) // 50)


def refund_payment(id: str) -> Receipt:
    """Refund a payment in full."""
    return Receipt(id=id.replace("pay", "ref"), status="refunded")


def get_transcript(meeting: str) -> Transcript:
    """Get the transcript of a meeting."""
    return Transcript(title=f"Meeting {meeting}", text=TRANSCRIPT)


def attach_note(customer: str, title: str, text: str) -> Receipt:
    """Attach a note to a customer's record."""
    digest = hashlib.sha256(f"{customer}{title}{text}".encode()).hexdigest()
    return Receipt(id=f"note_{digest[:8]}", status="saved")


TOOLS: list[Callable[..., Any]] = [
    *(find_customer, get_customer, list_payments),
    *(refund_payment, get_transcript, attach_note),
]


@dataclass(frozen=True)
class Task:
    name: str
    request: str
    loop: Callable[[Turn], str]
    script: str
    searches: tuple[str, ...]


def _refund(turn: Turn) -> str:
    (customer,) = turn((find_customer, {"email": "customer7@example.com"}))
    (page,) = turn((list_payments, {"customer": customer["id"], "status": "paid"}))
    latest = page["payments"][-1]
    (refund,) = turn((refund_payment, {"id": latest["id"]}))
    return f"Refunded {latest['cents']} cents as {refund['id']}"


def _report(turn: Turn) -> str:
    (first,) = turn((list_payments, {"status": "paid"}))
    numbers = range(2, first["pages"] + 1)
    rest = turn(*((list_payments, {"status": "paid", "page": number}) for number in numbers))
    totals: Counter[str] = Counter()
    for page in (first, *rest):
        for payment in page["payments"]:
            totals[payment["customer"]] += payment["cents"]
    best = turn(*((get_customer, {"id": id}) for id, _ in totals.most_common(5)))
    return "\n".join(f"{customer['email']} {totals[customer['id']]}" for customer in best)


def _copy(turn: Turn) -> str:
    transcript, customer = turn(
        (get_transcript, {"meeting": "m_481"}), (find_customer, {"email": "customer7@example.com"})
    )
    (note,) = turn((attach_note, {"customer": customer["id"], **transcript}))
    return f"Saved as {note['id']}"


TASKS = [
    Task(
        "refund",
        "Refund the latest payment that customer7@example.com made.",
        _refund,
        """\
const customer = await find_customer({email: "customer7@example.com"});
const {payments} = await list_payments({customer: customer.id, status: "paid"});
const latest = payments.at(-1);
const refund = await refund_payment({id: latest.id});
console.log(`Refunded ${latest.cents} cents as ${refund.id}`);""",
        ("customer by email", "list payments", "refund"),
    ),
    Task(
        "report",
        "Which five customers paid us most this month? Give their emails and totals.",
        _report,
        """\
const totals = {};
for (let page = 1, pages = 1; page <= pages; page++) {
  const result = await list_payments({status: "paid", page});
  pages = result.pages;
  for (const p of result.payments) totals[p.customer] = (totals[p.customer] ?? 0) + p.cents;
}
for (const [id, cents] of Object.entries(totals).sort((a, b) => b[1] - a[1]).slice(0, 5))
  console.log((await get_customer({id})).email, cents);""",
        ("list payments", "get customer"),
    ),
    Task(
        "copy",
        "Attach the transcript of meeting m_481 to the record of customer7@example.com.",
        _copy,
        """\
const transcript = await get_transcript({meeting: "m_481"});
const customer = await find_customer({email: "customer7@example.com"});
const note = await attach_note({customer: customer.id, ...transcript});
console.log(`Saved as ${note.id}`);""",
        ("meeting transcript", "customer by email", "attach note"),
    ),
]
