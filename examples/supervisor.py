"""A supervisor and two sub-agents, each with less authority, under one shared budget."""

from amla_sandbox import Authority, MethodCapability, Param, Sandbox


def find_orders(status: str) -> list[dict[str, int]]:
    return [{"id": 1, "amount": 20}, {"id": 2, "amount": 90}, {"id": 3, "amount": 35}]


def refund(order: int, amount: int) -> str:
    return f"refunded order {order}"


def main() -> None:
    authority = Authority.generate()
    token = authority.issue(
        [MethodCapability("find_orders"), MethodCapability("refund", max_calls=2)]
    )
    supervisor = Sandbox(
        tools=[find_orders, refund], pca=token, trusted_authorities=[authority.public_key]
    )
    researcher = supervisor.delegate([MethodCapability("find_orders")])
    small = [Param("amount") > 0, Param("amount") <= 50]
    clerk = supervisor.delegate([MethodCapability("refund", small)])

    orders = researcher.shell("tool find_orders --status disputed")
    print("researcher:", researcher.can_call("refund", {"order": 1, "amount": 1}).reason)

    clerk.fs.write("orders.json", orders)
    script = """
        for (const {id, amount} of require("./orders.json"))
          console.log("clerk:", await refund({order: id, amount}).catch(e => e.message));
    """
    print(clerk.execute(script), end="")
    print("supervisor:", supervisor.can_call("refund", {"order": 2, "amount": 90}).reason)


if __name__ == "__main__":
    main()
