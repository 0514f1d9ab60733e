"""Declarations, search and the system prompt."""

import pytest

from amla_sandbox import MethodCapability, Param, Sandbox, SandboxTool, Tool, replay

STRING, NUMBER = {"type": "string"}, {"type": "number"}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def prompt(tools, **options):
    return SandboxTool(Sandbox(tools=tools, **options)).get_system_prompt()


@pytest.mark.parametrize(
    ("schema", "shown"),
    [
        ({"type": ["string", "null"]}, "string | null"),
        ({"type": "integer", "nullable": True}, "number | null"),
        ({"type": "array", "prefixItems": [STRING, NUMBER]}, "[string, number]"),
        ({"type": "array", "items": {"enum": ["a", 1]}}, 'Array<"a" | 1>'),
        ({"type": "object", "additionalProperties": NUMBER}, "Record<string, number>"),
        ({"properties": {"a-b": False}}, '{"a-b"?: never}'),
        (record(a=STRING) | {"anyOf": [{"required": ["a"]}]}, "{a: string}"),
        (
            record(a=STRING) | {"oneOf": [record(b=NUMBER), record(c=NUMBER)]},
            "{a: string} & ({b: number} | {c: number})",
        ),
        ({"allOf": [{"type": ["string", "null"]}, STRING]}, "(string | null) & (string)"),
        (record(next={"$ref": "#"}), "{next: any}"),
        (record(a=record(b=record(c=STRING))), "{a: {b: {...}}}"),
        ({"enum": list(range(99))}, "0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | ..."),
    ],
)
def test_types(schema, shown):
    listed = Sandbox(tools=[Tool("f", parameters=record(), returns=schema)]).shell("tool --list")
    assert listed == f"f(args: {{}}): Promise<{shown}>\n"


def test_a_declaration_has_what_types_cannot_say():
    age = {"anyOf": [{"type": "integer", "minimum": 0}, {"type": "null"}], "default": None}
    schema = record(age=age, home={"$ref": "#/$defs/Home"})
    zip = STRING | {"pattern": r"^\d{5}$"}
    schema["$defs"] = {"Home": record(zip=zip) | {"description": "Where\u2028they live."}}
    assert Sandbox(tools=[Tool("add", None, "", schema)]).shell("tool add --help") == (
        "declare function add(args: {\n"
        "  age: number | null; // (minimum 0)\n"
        "  home: {\n"
        "    zip: string; // (pattern ^\\d{5}$)\n"
        "  }; // Where they live.\n"
        "}): Promise<any>;\n"
    )


def test_a_schema_that_multiplies_stays_small():
    def level(n):
        return record(**{key: {"$ref": f"#/$defs/{n + 1}x"} for key in "abcdefghij"})

    schema = level(0) | {"$defs": {f"{n}x": level(n) for n in range(1, 30)}}
    sandbox = Sandbox(tools=[Tool("f", parameters=schema)])
    assert len(sandbox.shell("tool --list")) < 400
    assert len(sandbox.shell("tool f --help")) < 20_000


@pytest.mark.parametrize("name", ["delete", "2fa"])
def test_a_name_that_javascript_reserves_is_shown_as_it_can_be_called(name):
    sandbox = Sandbox(tools={name: lambda: "done"})
    assert sandbox.shell("tool --list").startswith(f'callTool(name: "{name}", args: ')
    assert sandbox.execute(f'return await callTool("{name}", {{}})') == "done\n"


CATALOGUE = {
    "github.create_issue": "Open a new issue in a repository.",
    "github.create_issue_comment": "Add a comment to an issue.",
    "github.list_issues": "List the issues of a repository.",
    "github.search_repositories": "Find repositories by keyword.",
    "github.merge_pull_request": "Merge a pull request.",
    "stripe.refunds.create": "Refund a charge that has been paid.",
    "stripe.customers.delete": "Permanently delete a customer.",
    "stripe.customers.retrieve": "The details of a customer.",
    "slack.post_message": "Write to a channel.",
    "weather.forecast": "The weather of the coming days.",
    "design.theme": "Format the colours for a page.",
    "net.getHTTPStatus": "",
    "zh.tianqi": "查询城市天气预报",
}
FILLER = [Tool(f"app{n % 20}.get_record{n}", None, "Get a record by its id.") for n in range(987)]
TOOLS = [*FILLER, *(Tool(name, None, text) for name, text in CATALOGUE.items())]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("create issue", "github_create_issue"),
        ("commenting on issues", "github_create_issue_comment"),
        ("what is the weather for a city", "weather_forecast"),
        ("find a repo", "github_search_repositories"),
        ("remove customer", "stripe_customers_delete"),
        ("get customer", "stripe_customers_retrieve"),
        ("send a message", "slack_post_message"),
        ("REFUNDED", "stripe_refunds_create"),
        ("merging", "github_merge_pull_request"),
        ("http status", "net_getHTTPStatus"),
        ("天气", "zh_tianqi"),
        ("app3_get_record23", "app3_get_record23"),
        ("for the zebra", "// No tool matches.\n"),
    ],
)
def test_search(query, first):
    sandbox = Sandbox(tools=TOOLS)
    found = sandbox.shell(f"tool --search {query}")
    assert found.partition("(")[0] == first
    assert sandbox.execute(f"process.stdout.write(await searchTools({query!r}))") == found


def test_search_reads_parameters_and_says_what_it_leaves_out():
    unit = Tool("convert", None, "", record(unit={"enum": ["celsius"], "description": "A scale."}))
    sandbox = Sandbox(tools=[*TOOLS, unit])
    for word in ("unit", "celsius", "scale"):
        assert sandbox.shell(f"tool --search {word}").startswith("convert(")
    assert sandbox.shell("tool --search record").splitlines()[10:] == [
        "// And 977 more. Add words to narrow it."
    ]
    assert "nearest: github_create_issue," in sandbox.run("tool createIssue --help").stderr


def test_what_is_not_allowed_is_never_shown():
    allowed = [MethodCapability("github/*"), MethodCapability("slack/*", max_calls=0)]
    sandbox = Sandbox(tools=TOOLS, capabilities=allowed)
    child = sandbox.delegate([MethodCapability("**")])
    for viewer in (sandbox, child):
        result = viewer.run("tool --list; tool --search slack refund issue; tool refunds --help")
        shown = result.stdout + result.stderr + SandboxTool(viewer).get_system_prompt()
        assert "github_list_issues" in shown and "stripe" not in shown and "slack" not in shown


def test_limits_are_stated():
    tools = [Tool(f"bank.{name}", parameters=record(amount=NUMBER)) for name in ("pay", "quote")]
    allowed = [
        MethodCapability("bank/*", [Param("amount") <= 5], 3),
        MethodCapability("bank/quote"),
    ]
    pay, quote = Sandbox(tools=tools, capabilities=allowed).shell("tool --list").splitlines()
    assert pay.endswith("// Limits: amount <= 5, at most 3 calls of bank/* together")
    assert "Limits" not in quote


def test_a_delegates_patterns_are_shown_with_its_parents():
    options = {"tool_handler": lambda method, params: None}
    parent = Sandbox(capabilities=[MethodCapability("db/*", [Param("n") < 9])], **options)
    assert parent.delegate([MethodCapability("*/read")]).shell("tool --list") == (
        "// Methods that match */read can be called.\n"
        "// Methods that match db/* pass an outer policy, as every call must. Limits: n < 9\n"
    )
    assert Sandbox(**options).delegate([MethodCapability("**")]).shell("tool --list") == ""


def test_the_prompt_stays_short():
    assert "declare function app0_get_record0" in prompt(TOOLS[:3])
    assert "\napp0_get_record60(args" in prompt(TOOLS[:80])
    terse = [Tool(f"t{n}", None, "word " * 30) for n in range(100)]
    assert "Their names: t0, t1," in prompt(terse)
    many = prompt(TOOLS)
    assert "1000 tools" in many and "github (5), stripe (3)" in many and len(many) < 2000
    assert len(prompt([Tool(f"tool{n}") for n in range(5000)])) < 3000


def test_declarations_are_read_only_files():
    sandbox = Sandbox(tools=TOOLS, capabilities=[MethodCapability("github/*", max_calls=2)])
    assert sandbox.shell("grep -l Merge /tools/*") == "/tools/github_merge_pull_request.d.ts\n"
    assert len(sandbox.fs.list("/tools")) == 5
    path = "/tools/github_list_issues.d.ts"
    declaration = sandbox.shell("tool github.list_issues --help")
    assert sandbox.fs.read_text(path) == declaration
    assert sandbox.fs.stat(path).size == len(declaration)
    assert sandbox.execute(f"process.stdout.write(fs.readFileSync('{path}'))") == declaration
    for script in (f"echo >> {path}", f"rm -f {path}", "touch /tools/a", f"mv {path} ."):
        assert not sandbox.run(script).success
    assert sandbox.shell(f"cp {path} copy; tail -c 3 copy") == declaration[-3:]
    assert not any(change.path.startswith("/tools") for change in sandbox.fs.changes("/"))
    assert Sandbox().shell("ls /tools") == ""


@pytest.mark.filterwarnings("ignore::amla_sandbox.LostStateWarning")
def test_the_files_follow_forks_loads_and_replays():
    sandbox = Sandbox(tools=TOOLS, record=True)
    # A closure makes the save hold a memory image, with the folder as it was listed.
    sandbox.execute("const count = (n => () => ++n)(0)")
    counted = sandbox.shell("cat /tools/* | grep -c declare")
    assert counted == "1000\n" == replay(sandbox.recording())[-1].stdout
    fork = sandbox.fork()
    loaded = Sandbox.load(sandbox.save(), tools=TOOLS[-1:])
    sandbox.close()
    assert "查询" in fork.shell("cat /tools/zh*")
    assert loaded.shell("ls /tools") == "zh_tianqi.d.ts\n"
    assert loaded.execute("return count()") == "1\n"


def test_the_prompt_names_mounts_by_their_paths_inside(tmp_path):
    text = prompt([], mounts={"/workspace/data": tmp_path})
    assert 'files are in "/workspace/data"' in text and str(tmp_path) not in text


def test_python_is_given_its_own_signatures():
    parameters = {
        "type": "object",
        "required": ["to", "from"],
        "properties": {
            "to": {"type": "array", "items": {"type": "string"}, "description": "Who.\nprint(1)"},
            "from": {"type": "string"},
            "mode": {"enum": ["now", None, True]},
            "extra": {
                "type": "object",
                "required": ["n"],
                "properties": {"n": {"type": "integer"}, "x": {"type": ["number", "null"]}},
            },
        },
    }
    tools = [
        Tool("send", None, 'Send """ it.', parameters),
        Tool("pass", None, "", {"type": "object", "properties": {}}),
    ]
    sandbox = Sandbox(tools=tools, tool_handler=print)
    assert sandbox.run("print(list_tools(), end='')", "python").stdout == (
        'send(to: list[str], **{"from": str}, mode: Literal["now", None, True] = ..., '
        'extra: {"n": int, "x": NotRequired[float | None]} = ...) -> Any  # Send """ it.\n'
        'call_tool("pass", ) -> Any\n'
    )
    described = sandbox.run("print(describe_tool('send'), search_tools('zzz'))", "python").stdout
    assert "    to: list[str],  # Who. print(1)\n" in described
    assert described.endswith(") -> Any: ...\n # No tool matches.\n\n")
