"""What a check against a five-link token costs, once the token is loaded."""

import timeit

from amla_sandbox import Authority, MethodCapability, Param, Sandbox

CALLS = 20_000


def main() -> None:
    authority = Authority.generate()
    rules = [Param("amount") <= 10_000, Param("currency").is_in(["USD", "EUR"])]
    policy = [
        MethodCapability("crm/**"),
        MethodCapability("stripe/charges/*", rules, max_calls=100),
    ]
    token = authority.issue(policy)
    for _ in range(4):
        token = token.attenuate(policy)
    sandbox = Sandbox(pca=token, trusted_authorities=[authority.public_key], tool_handler=print)
    call = "stripe/charges/create", {"amount": 500, "currency": "USD"}
    assert sandbox.can_call(*call)
    seconds = min(timeit.repeat(lambda: sandbox.can_call(*call), number=CALLS, repeat=7))
    print(f"can_call under {len(token.links)} links, from Python: {seconds / CALLS * 1e6:.2f} µs")


if __name__ == "__main__":
    main()
