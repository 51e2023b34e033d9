import asyncio
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import WAIT_FOR_RELEASE, raises, until

from shelld import AsyncClient, Client, ShelldError


def test_a_live_shell_keeps_its_state_and_takes_answers(agent, workspace):
    shell = {"workspace": workspace, "session": agent.create(workspace=workspace)["session"]}
    assert agent.run(**shell, command="read -r -p 'Name? ' name")["state"] == "waiting_for_input"
    agent.send(**shell, text="Zoë 🦀", enter=True, until="exit")
    reply = agent.run(**shell, command='echo "hi $name"; (exit 3)')
    assert (reply["output"], reply["exit_code"]) == ("hi Zoë 🦀\n", 3)
    agent.close(**shell)
    assert agent.list(workspace=workspace)["sessions"] == []


def test_a_command_is_found_by_filters_and_its_output_by_the_run_alone(agent, workspace):
    agent.run(workspace=workspace, command="echo broken; false", reason="to see it fail")
    agent.run(workspace=workspace, command="echo fine")
    [row] = agent.history(workspace=workspace, outcome="failed")["runs"]
    assert (row["client_reason"], row["by"]) == ("to see it fail", "profile")
    [entry] = agent.audit_list(workspace=workspace, since=row["requested_at"], text="BROKEN")["entries"]
    pages = agent.output(workspace=workspace, session="", run=entry["run"])
    assert "".join(page["output"] for page in pages) == "broken\n"


def test_a_session_gets_this_environment_unless_base_env_is_none(agent, workspace, monkeypatch):
    agent.connect()
    monkeypatch.setenv("SET_LATER", "yes")
    monkeypatch.setenv("NOT_UNICODE", os.fsdecode(b"\xff"))
    assert agent.run(workspace=workspace, command='echo "[$SET_LATER]"')["output"] == "[yes]\n"
    assert agent.run(workspace=workspace, command='echo "[$SET_LATER]"', base_env=None)["output"] == "[]\n"


def test_bad_input_is_named_and_the_connection_goes_on(agent, workspace):
    for params, kind, word in [
        ({"wait": 1}, "invalid_params", "wait"),
        ({"wait_ms": "soon"}, "invalid_params", "wait_ms"),
        ({"wait_ms": float("inf")}, "invalid_params", "wait_ms"),
        ({"command": b"true"}, "invalid_params", "command"),
        ({"command": "echo \ud83e"}, "invalid_params", "command"),
        ({"env": {"A": object()}}, "invalid_params", "env"),
        ({"workspace": workspace / "absent"}, "invalid_params", "workspace"),
        ({"session": "nobody"}, "not_found", "nobody"),
        ({"command": "x" * (9 << 20)}, "limit", "8 MiB"),
    ]:
        with raises(kind, word):
            agent.run(**{"workspace": workspace, "command": "true", **params})
    with raises("method_not_found"):
        agent.call("nonsense")
    with pytest.raises(TypeError, match="rol"):
        Client(rol="person")
    assert agent.run(workspace=workspace, command="echo fine")["output"] == "fine\n"


def test_only_a_person_answers_and_the_repeated_call_takes_the_answer(daemon, agent, person, workspace):
    daemon.set_profile("cautious")
    call = {"workspace": workspace, "command": "touch made", "approval_wait_ms": 0}

    def ask():
        with raises("approval_pending") as pending:
            agent.run(**call)
        return pending.value.approval

    with raises("forbidden"):
        agent.approval_resolve(approval=ask(), decision="allow")
    person.approval_resolve(approval=ask(), decision="deny")
    with raises("denied"):
        agent.run(**call)
    assert not (workspace / "made").exists()
    person.approval_resolve(approval=ask(), decision="allow")
    assert agent.run(**call)["exit_code"] == 0
    assert (workspace / "made").exists()


def test_cancelling_a_task_withdraws_its_request(daemon, person, workspace):
    daemon.set_profile("cautious")

    async def main():
        async with AsyncClient() as agent:
            task = asyncio.create_task(agent.run(workspace=workspace, command="touch made"))
            await asyncio.to_thread(until, lambda: person.approval_list()["approvals"])
            task.cancel()
            await asyncio.to_thread(until, lambda: not person.approval_list()["approvals"])
            assert task.cancelled()

    asyncio.run(main())
    assert not (workspace / "made").exists()


def test_ctrl_c_withdraws_the_request_and_the_client_goes_on(daemon, agent, person, workspace):
    daemon.set_profile("cautious")

    def press():
        until(lambda: person.approval_list()["approvals"])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(press)
        agent.run(workspace=workspace, command="touch made")
    signal.signal(signal.SIGINT, previous)
    until(lambda: not agent.approval_list()["approvals"])


def test_a_timeout_ends_the_wait_and_neither_the_command_nor_other_calls(daemon, workspace):
    async def main():
        async with AsyncClient() as agent:
            first = await agent.run(workspace=workspace, command=f"{WAIT_FOR_RELEASE}; echo done", wait_ms=0)
            wait = {"workspace": workspace, "session": first["session"], "run": first["run"], "wait_ms": 60_000}
            other = asyncio.create_task(agent.read(**wait, until="exit"))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(agent.read(**wait), 0.05)
            daemon.release()
            return await other

    assert asyncio.run(main())["output"] == "done\n"


def test_threads_share_a_client(agent, workspace):
    with ThreadPoolExecutor(8) as pool:
        outputs = pool.map(lambda n: agent.run(workspace=workspace, command=f"echo {n}")["output"], range(16))
        assert list(outputs) == [f"{n}\n" for n in range(16)]


def test_the_blocking_client_works_under_a_running_loop(agent):
    async def main():
        return agent.daemon_info()

    assert asyncio.run(main())["protocol"] == 1


def test_pages_add_up_to_the_whole(agent, workspace):
    pages = list(agent.stream(workspace=workspace, command="seq -f '%g é🦀' 20000; exit 7", max_bytes=9001))
    assert "".join(page["output"] for page in pages) == "".join(f"{n + 1} é🦀\n" for n in range(20000))
    assert pages[-1]["exit_code"] == 7


def test_every_page_of_a_stream_is_masked_on_request(agent, workspace):
    command = "seq 3000; echo $MY_TOKEN"
    pages = agent.stream(workspace=workspace, command=command, env={"MY_TOKEN": "made-up-1"}, max_bytes=999, mask=True)
    assert "\n3000\n[masked:MY_TOKEN:" in "".join(page["output"] for page in pages)


def test_output_stops_at_an_end_or_a_match(agent, workspace):
    shell = {"workspace": workspace, "session": agent.create(workspace=workspace)["session"]}
    first = agent.run(**shell, command="echo one")
    agent.run(**shell, command="echo two")
    assert "".join(page["output"] for page in agent.output(**shell, end=first["cursor"])) == "$ echo one\none\n"
    assert list(agent.output(**shell, pattern="two"))[-1]["matched"]


def test_changes_can_be_seen_and_undone_and_a_conflict_names_its_files(agent, workspace):
    reply = agent.run(workspace=workspace, command="echo one > notes")
    assert reply["changes"] == {"total": 1, "files": [{"path": "notes", "change": "added"}]}
    assert "\n+one\n" in agent.diff(workspace=workspace, run=reply["run"])["patch"]
    agent.run(workspace=workspace, command="echo two > notes")
    with pytest.raises(ShelldError) as caught:
        agent.undo(workspace=workspace, run=reply["run"])
    assert (caught.value.kind, caught.value.paths) == ("conflict", ["notes"])
    agent.undo(workspace=workspace, since=reply["run"])
    assert not (workspace / "notes").exists()
