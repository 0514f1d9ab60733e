import asyncio
import base64
import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import RemoveMessage
from langchain_core.tools import tool as langchain_tool
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, interrupt
from scripted import Obedient, asked, calls, order, outputs, thread

from amla_sandbox import (
    PAUSE,
    Ask,
    Authority,
    ConstraintSet,
    Label,
    MethodCapability,
    Param,
    SandboxTool,
    create_bash_tool,
    create_sandbox_tool,
)

pytestmark = pytest.mark.filterwarnings("ignore:create_react_agent has been moved")
A, B = thread("a"), thread("b")
TWO_TRANSFERS = "tool balance; tool transfer --amount 1; tool transfer --amount 2"


def by_hand(model, tools, checkpointer=None):
    """All of a turn's calls are in one node here, and run again together."""
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer)


def agent_for(tool, saver=None, make=create_agent, **options):
    saver = saver or InMemorySaver()
    return make(Obedient(), [tool.as_langchain_tool(**options)], checkpointer=saver)


@pytest.fixture(params=[create_agent, create_react_agent, by_hand])
def make(request):
    return request.param


@pytest.fixture(params=["invoke", "ainvoke"])
def invoke(request):
    if request.param == "invoke":
        return lambda agent, *arguments: agent.invoke(*arguments)
    return lambda agent, *arguments: asyncio.run(agent.ainvoke(*arguments))


def pause_transfers(request):
    return PAUSE if request.method == "transfer" else True


def get_weather(city: str) -> dict:
    """Get weather for a city."""
    return {"city": city, "temp": 72}


def search_db(query: str) -> dict:
    return {"results": [query]}


@pytest.mark.parametrize("create", [create_bash_tool, create_sandbox_tool])
def test_quick_start(create):
    model = Obedient(default=calls("console.log((await get_weather({city: 'SF'})).temp)"))
    bash = create(tools=[get_weather, search_db])
    agent = create_react_agent(model, [bash.as_langchain_tool()])
    result = agent.invoke({"messages": [("user", "What's the weather in SF?")]})
    assert outputs(result) == ["72\n"]


def test_quick_start_with_capabilities():
    model = Obedient(
        default=calls("tool search_db --query 'SELECT 1'", "tool search_db --query DROP")
    )
    caps = [
        MethodCapability(
            method_pattern="mcp:search_db",
            constraints=ConstraintSet([Param("query").starts_with("SELECT")]),
            max_calls=5,
        )
    ]
    sandbox_tool = SandboxTool.from_functions([search_db], capabilities=caps)
    agent = create_react_agent(model, [sandbox_tool.as_langchain_tool()])
    allowed, denied = outputs(agent.invoke({"messages": [("user", "Search for SELECT status")]}))
    assert json.loads(allowed) == {"results": ["SELECT 1"]} and "denied" in denied


def test_the_tool_alone():
    tool = create_sandbox_tool([get_weather]).as_langchain_tool()
    assert list(tool.args) == ["code", "language"] and "get_weather" in tool.description
    assert tool.invoke({"code": "echo hi", "language": "bash"}) == tool.invoke("echo hi") == "hi\n"
    assert "was not run" in asyncio.run(tool.ainvoke({"code": "print(1)", "language": "ruby"}))


def test_with_no_thread_sharing_is_asked_for(make, invoke):
    tool = create_sandbox_tool()
    tool.sandbox.fs.write("in", "given")
    agent = make(Obedient(), [tool.as_langchain_tool(shared=True)])
    invoke(agent, order("tr a-z A-Z < in > out"))
    assert tool.sandbox.fs.read("out") == b"GIVEN"


def test_with_no_thread_a_sandbox_follows_its_messages(make, invoke):
    tool = create_sandbox_tool()
    agent = make(Obedient(), [tool.as_langchain_tool()])
    ada = invoke(agent, order("touch ada", "ls"))
    assert outputs(ada)[1] == "ada\n" and not tool.sandbox.fs.list(".")
    assert outputs(invoke(agent, order("ls"))) == ["[no output]"]
    going_on = {"messages": ada["messages"] + order("ls")["messages"]}
    assert outputs(invoke(agent, going_on)) == ["ada\n"]
    assert "This is a new sandbox" in outputs(invoke(agent, going_on))[0]


@pytest.mark.parametrize("saver", [InMemorySaver, lambda: None])
def test_threads_start_from_the_tools_files_and_see_only_their_own(make, invoke, saver):
    tool = create_sandbox_tool()
    tool.sandbox.fs.write("given", "")
    agent = make(Obedient(), [tool.as_langchain_tool()], checkpointer=saver())
    invoke(agent, order("touch a; x=shell", "const y = 'js'"), A)
    assert outputs(invoke(agent, order("touch b; ls; echo $x"), B)) == ["b\ngiven\n\n"]
    with tool.thread("a", agent) as sandbox:
        assert sandbox.fs.list() == ["a", "given"]
        sandbox.fs.write("upload", "")
    again = invoke(agent, order("ls; echo $x", "console.log(y)"), A)
    assert outputs(again) == ["a\ngiven\nupload\nshell\n", "js\n"]
    assert tool.sandbox.fs.list() == ["given"]


def test_a_turns_scripts_run_in_order(make, invoke):
    scripts = [f"echo {number} >> log" for number in range(8)]
    state = invoke(agent_for(create_sandbox_tool(), make=make), order(*scripts, "xargs < log"), A)
    assert outputs(state)[-1] == "0 1 2 3 4 5 6 7\n"


def test_threads_at_once():
    agent = agent_for(create_sandbox_tool())

    def converse(name):
        agent.invoke(order(f"touch {name}"), thread(name))
        return outputs(agent.invoke(order("ls"), thread(name)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(converse, "abcdefgh")) == [[f"{name}\n"] for name in "abcdefgh"]


@pytest.mark.parametrize(("budgets", "made"), [("shared", [1, 2]), ("thread", [1, 2, 3])])
def test_budgets_and_the_audit_trail(bank, budgets, made):
    tool = create_sandbox_tool(bank.tools, max_calls={"transfer": 2})
    agent = agent_for(tool, budgets=budgets)
    for amount, config in enumerate([A, B, A], 1):
        agent.invoke(order(f"tool transfer --amount {amount}"), config)
    assert "budget" in outputs(agent.invoke(order("tool transfer --amount 4"), A))[0]
    assert bank.calls == made
    assert sum(entry.type == "tool_call" for entry in tool.sandbox.audit) == 4


def test_files_outlast_trimmed_messages_and_go_with_the_thread():
    agent = agent_for(create_sandbox_tool())
    agent.invoke(order("touch kept"), A)
    trimmed = {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *order("ls")["messages"]]}
    assert outputs(agent.invoke(trimmed, A)) == ["kept\n"]
    assert all("messages" in state.values for state in agent.get_state_history(A))
    agent.checkpointer.delete_thread("a")
    assert outputs(agent.invoke(order("ls"), A)) == ["[no output]"]


@pytest.mark.parametrize("durability", ["async", "sync"])
def test_going_back_to_a_checkpoint_takes_the_files_back(durability):
    agent = agent_for(create_sandbox_tool())

    def say(script, config=A):
        return outputs(agent.invoke(order(script), config, durability=durability))[0]

    say("touch 1")
    first = agent.get_state(A).config
    assert say("touch 2; ls") == "1\n2\n"
    second = agent.get_state(A).config
    assert say("touch 3; ls", first) == "1\n3\n"
    assert say("ls") == "1\n3\n"
    assert say("ls", second) == "1\n2\n"


def test_a_graph_that_is_stored_only_when_it_stops(bank):
    agent = agent_for(create_sandbox_tool(bank.tools, approve=pause_transfers))
    for given in (order("touch 1"), order(TWO_TRANSFERS), Command(resume=True), None):
        state = agent.invoke(given, A, durability="exit")
    assert asked(state) == [{"amount": 2}] and bank.calls == ["balance", 1]
    agent.invoke(Command(resume=True), A, durability="exit")
    assert outputs(agent.invoke(order("ls"), A, durability="exit")) == ["1\n"]


def test_a_large_file_is_stored_once():
    tool, data = create_sandbox_tool(), random.Random(1).randbytes(8 << 20)
    tool.sandbox.fs.write("large", data)
    agent = agent_for(tool)
    for script in ("true", "seq 100000 > a", "seq 100000 > z", "rm a", "echo >> large"):
        agent.invoke(order(script), A)
    assert sum(len(blob) for _, blob in agent.checkpointer.blobs.values()) < 1.7 * len(data)
    with tool.thread("a", agent) as sandbox:
        assert sandbox.fs.read("large") == data + b"\n"


def test_an_interrupt_passes_through_a_sandbox_used_directly():
    tool = create_sandbox_tool({"ask": lambda: interrupt("name?")})
    graph = StateGraph(MessagesState).add_edge(START, "run")
    graph.add_node("run", lambda state: {"messages": [("ai", tool.run("tool ask"))]})
    agent = graph.compile(InMemorySaver())
    assert agent.invoke(order(), A)["__interrupt__"][0].value == "name?"
    assert agent.invoke(Command(resume="Ada"), A)["messages"][-1].text == '"Ada"\n'


def test_with_no_checkpointer_the_host_decides(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    agent = create_agent(Obedient(), [tool.as_langchain_tool()])
    waits, refused = outputs(agent.invoke(order("touch a; tool transfer --amount 1", "ls"), A))
    assert "[waiting for approval" in waits and "was not run" in refused
    with tool.thread("a", None) as sandbox:
        assert sandbox.decide(sandbox.result.pending[0], True).stdout == '"sent 1"\n'
    tool.forget_thread("a")
    assert outputs(agent.invoke(order("ls"), A)) == ["[no output]"]


def test_a_threads_own_budgets_do_not_widen_a_token_or_a_parent(bank):
    authority, once = Authority.generate(), [MethodCapability("transfer", max_calls=1)]
    token = {"pca": authority.issue(once), "trusted_authorities": [authority.public_key]}
    agent = agent_for(create_sandbox_tool(bank.tools, **token), budgets="thread")
    for config in (A, B, A):
        agent.invoke(order("tool transfer --amount 1; tool balance"), config)
    delegate = SandboxTool(create_sandbox_tool(bank.tools).sandbox.delegate(once))
    agent = agent_for(delegate)
    for config in (A, B, A):
        agent.invoke(order("tool transfer --amount 2; tool balance"), config)
    assert bank.calls == [1, 2]
    with pytest.raises(ValueError, match="delegate"):
        delegate.as_langchain_tool(budgets="thread")


def test_mounts_and_the_environment_reach_every_turn(tmp_path):
    (tmp_path / "data").write_text("mounted\n")
    agent = agent_for(create_sandbox_tool(mounts={"/workspace/m": tmp_path}, env={"NAME": "x"}))
    for _ in range(2):
        assert outputs(agent.invoke(order("cat m/data; echo $NAME"), A)) == ["mounted\nx\n"]


def test_replaying_a_step_starts_from_the_files_before_it():
    agent = agent_for(create_sandbox_tool())
    for _ in range(2):
        agent.invoke(order("echo >> log; wc -l < log"), A)
    step = next(state for state in agent.get_state_history(A) if state.next == ("tools",))
    assert outputs(agent.invoke(None, step.config)) == ["2\n"]


def test_approval_repeats_no_call(bank, make, invoke):
    agent = agent_for(create_sandbox_tool(bank.tools, approve=pause_transfers), make=make)
    turn = order("tool transfer --help > /dev/null; tool balance", TWO_TRANSFERS)
    assert asked(invoke(agent, turn, A)) == [{"amount": 1}]
    assert outputs(invoke(agent, order("echo free"), B)) == ["free\n"]
    assert asked(invoke(agent, Command(resume=True), A)) == [{"amount": 2}]
    assert asked(invoke(agent, None, A)) == [{"amount": 2}]
    _, text = outputs(invoke(agent, Command(resume=False), A))
    assert text.startswith('500\n"sent 1"\n') and "not approved" in text
    assert bank.calls == ["balance", "balance", 1]


def test_an_answer_is_taken_once_in_a_subgraph_and_on_a_replay(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    graph = StateGraph(MessagesState).add_edge(START, "clerk")
    graph.add_node("clerk", create_agent(Obedient(), [tool.as_langchain_tool()]))
    for agent in (graph.compile(InMemorySaver()), agent_for(tool)):
        bank.calls.clear()
        agent.invoke(order(TWO_TRANSFERS), A)
        agent.invoke(Command(resume=True), A)
        assert asked(agent.invoke(None, A)) == [{"amount": 2}]
        assert bank.calls == ["balance", 1]
    assert asked(agent.invoke(None, agent.get_state(A).config)) == [{"amount": 2}]
    agent.invoke(Command(resume=True), A)
    assert bank.calls == ["balance", 1, 2]


def test_calls_made_at_once_are_asked_about_together(bank):
    agent = agent_for(create_sandbox_tool(bank.tools, approve=pause_transfers))
    script = "await Promise.allSettled([1, 2].map(amount => transfer({amount})))"
    state = agent.invoke(order(script, "tool balance"), A)
    assert asked(state) == [{"amount": 1}, {"amount": 2}]
    for unclear in ("no", [True], {"decisions": [{"type": "edit"}] * 2}):
        state = agent.invoke(Command(resume=unclear), A)
        assert "resume with" in state["__interrupt__"][0].value["error"]
    answer = {"decisions": [{"type": "reject"}, {"type": "approve"}]}
    state = agent.invoke(Command(resume={state["__interrupt__"][0].id: answer}), A)
    assert "an earlier one waits" in outputs(state)[1]
    assert bank.calls == [2]


def test_a_new_message_drops_the_script_that_waits(bank):
    agent = agent_for(create_sandbox_tool(bank.tools, approve=pause_transfers))
    agent.invoke(order("touch early; tool transfer --amount 1; touch late"), A)
    assert outputs(agent.invoke(order("ls"), A)) == ["early\n"]
    assert bank.calls == []


def test_the_host_can_look_at_a_thread_that_waits(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    agent = agent_for(tool)
    agent.invoke(order("echo draft > plan; " + TWO_TRANSFERS + "; cat plan"), A)
    agent.invoke(Command(resume=True), A)
    with tool.thread("a", agent) as sandbox:
        sandbox.fs.write("plan", sandbox.fs.read("plan").upper())
    assert outputs(agent.invoke(Command(resume=False), A))[0].count("DRAFT") == 1
    assert bank.calls == ["balance", 1]


@pytest.mark.parametrize("asker", ["tool", "async tool", "approve"])
def test_an_interrupt_of_ones_own_repeats_no_call(bank, invoke, asker):
    def pay(amount: int) -> str:
        return bank.transfer(amount) if asker == "approve" or interrupt(amount) else "no"

    @langchain_tool("pay")
    async def pay_slowly(amount: int) -> str:
        """The later call gets to its question first."""
        await asyncio.sleep(0.05 if amount == 2 else 0)
        return pay(amount)

    def approve(request):
        return request.method == "balance" or interrupt(request.params["amount"])

    tools = [bank.balance, pay_slowly if asker == "async tool" else pay]
    agent = agent_for(create_sandbox_tool(tools, approve=approve if asker == "approve" else None))
    script = """await balance({}); await pay({amount: 1});
        await Promise.allSettled([2, 3].map(amount => pay({amount}))); return "end" """
    state, questions = invoke(agent, order(script), A), []
    while "__interrupt__" in state:
        questions.append(state["__interrupt__"][0].value)
        state = invoke(agent, Command(resume=questions[-1] != 2), A)
    assert sorted(questions) == [1, 2, 3] and outputs(state) == ["end\n"]
    assert bank.calls == ["balance", 1, 3]


def test_approval_and_then_the_tools_own_question():
    def sign(page: int) -> str:
        return interrupt("first name") + interrupt("last name")

    agent = agent_for(create_sandbox_tool([sign], approve=lambda request: PAUSE, max_calls=1))
    assert asked(agent.invoke(order("tool sign --page 1"), A)) == [{"page": 1}]
    for answer, question in [(True, "first name"), ("A", "last name")]:
        assert agent.invoke(Command(resume=answer), A)["__interrupt__"][0].value == question
    assert outputs(agent.invoke(Command(resume="B"), A)) == ['"AB"\n']


def test_a_thread_survives_a_restart(bank, tmp_path):
    def restarted():
        saver = SqliteSaver(sqlite3.connect(tmp_path / "db", check_same_thread=False))
        tool = create_sandbox_tool(bank.tools, max_calls={"transfer": 1}, approve=pause_transfers)
        return agent_for(tool, saver)

    restarted().invoke(order("echo kept > file; tool balance; tool transfer --amount 1"), A)
    assert outputs(restarted().invoke(Command(resume=True), A)) == ['500\n"sent 1"\n']
    (text,) = outputs(restarted().invoke(order("cat file; tool transfer --amount 2"), A))
    assert text.startswith("kept\n") and "budget" in text
    assert bank.calls == ["balance", 1]


@pytest.mark.parametrize("first", [True, False])
def test_two_copies_of_a_thread_take_one_decision(bank, tmp_path, first):
    def agent_on(database):
        tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
        return agent_for(tool, SqliteSaver(database))

    one, other = (sqlite3.connect(tmp_path / name, check_same_thread=False) for name in "ab")
    agent_on(one).invoke(order("tool transfer --amount 1"), A)
    one.backup(other)
    agent_on(one).invoke(Command(resume=first), A)
    (text,) = outputs(agent_on(other).invoke(Command(resume=True), A))
    assert "another copy" in text and bank.calls == [1] * first


def test_a_rule_asks_and_the_reviewers_message_reaches_the_model(bank, invoke):
    rules = [Label("balance", "private"), Ask("transfer", after="private")]
    tool = create_sandbox_tool(bank.tools, rules=rules, context={"app": "bank"})
    agent = agent_for(tool)
    invoke(agent, order("tool balance"), A)
    invoke(agent, order("tool transfer --amount 1"), B)
    [question] = invoke(agent, order("tool transfer --amount 2"), A)["__interrupt__"]
    assert "labelled 'private'" in question.value["action_requests"][0]["description"]
    refusal = {"type": "reject", "message": "Offer a voucher", "by": "reviewer-7"}
    text = outputs(invoke(agent, Command(resume={"decisions": [refusal]}), A))[-1]
    assert "not approved: Offer a voucher" in text and bank.calls == ["balance", 1]
    [decision] = [entry for entry in tool.sandbox.audit if entry.type == "approval"]
    assert (decision.context, decision.data["by"]) == ({"app": "bank", "thread": "a"}, "reviewer-7")


def test_an_async_checkpointer(bank):
    async def converse():
        tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
        async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            async with tool.athread("a", saver) as sandbox:
                sandbox.fs.write("amount", "7")
            agent = agent_for(tool, saver)
            await agent.ainvoke(order("tool transfer --amount $(cat amount) > receipt"), A)
            await agent.ainvoke(Command(resume=True), A)
            async with tool.athread("a", agent) as sandbox:
                return sandbox.fs.read("receipt")

    assert asyncio.run(converse()) == b'"sent 7"\n'


def test_two_agents_with_different_sandboxes_need_two_names(bank):
    def team(second_name):
        graph = StateGraph(MessagesState)
        for node, tools, name in [("one", bank.tools, "sandbox"), ("two", [], second_name)]:
            model = Obedient(default=calls((name, {"code": f"touch {node}; ls"})))
            graph.add_node(
                node, create_agent(model, [create_sandbox_tool(tools).as_langchain_tool(name)])
            )
        graph.add_edge(START, "one").add_edge("one", "two")
        return graph.compile(InMemorySaver())

    assert outputs(team("other").invoke(order(), A)) == ["two\n"]
    with pytest.raises(ValueError, match="different sandboxes named 'sandbox'"):
        team("sandbox").invoke(order(), A)


def test_inner_calls_are_traced_once(bank, invoke):
    @langchain_tool
    def user(runtime: ToolRuntime) -> str:
        """Who is asking."""
        return runtime.config["configurable"]["thread_id"]

    agent, collector = (
        agent_for(create_sandbox_tool([*bank.tools, user])),
        RunCollectorCallbackHandler(),
    )
    script = "tool user; tool transfer --amount 1; tool balance --account other"
    state = invoke(agent, order(script), {**A, "callbacks": [collector]})
    assert outputs(state)[0].startswith('"a"\n')
    (node,) = (run for run in collector.traced_runs[0].child_runs if run.name == "tools")
    _, sent, failed = inner = node.child_runs[0].child_runs
    assert [run.name for run in inner] == ["user", "transfer", "balance"]
    assert (sent.inputs, sent.outputs) == ({"amount": 1}, {"output": "sent 1"})
    assert "no such account" in failed.error


def test_inner_calls_are_streamed(bank):
    async def started():
        agent = agent_for(create_sandbox_tool(bank.tools))
        events = agent.astream_events(order("tool balance"), A)
        return [event["name"] async for event in events if event["event"] == "on_tool_end"]

    assert asyncio.run(started()) == ["balance", "sandbox"]


@pytest.mark.parametrize("name", ["thread-v1.json", "thread-v2.json"])
def test_a_record_of_each_version_is_read(name):
    record = json.loads((Path(__file__).parents[1] / "fixtures" / name).read_text())
    record["parts"] = [base64.b64decode(part) for part in record["parts"]]
    agent = agent_for(create_sandbox_tool())
    config = {"configurable": {"thread_id": "a", "checkpoint_ns": "amla-sandbox/sandbox"}}

    def store(record):
        versions = {"sandbox": agent.checkpointer.get_next_version(None, None)}
        values = {"channel_values": {"sandbox": record}, "channel_versions": versions}
        agent.checkpointer.put(config, empty_checkpoint() | values, {}, versions)

    store(record)
    assert outputs(agent.invoke(order("cat note"), A)) == ["kept\n"]
    store({**record, "version": 3})
    with pytest.raises(ValueError, match="has format 3"):
        agent.invoke(order("cat note"), A)
