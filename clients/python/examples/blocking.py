"""Runs a command, then keeps a shell between calls."""

from pathlib import Path

from shelld import Client, ShelldError

workspace = Path.cwd()

with Client(name="example") as client:
    print(client.run(workspace=workspace, command="echo hello")["output"], end="")

    session = client.create(workspace=workspace)["session"]
    client.run(workspace=workspace, session=session, command="cd /")
    print("the shell is in", client.run(workspace=workspace, session=session, command="pwd")["output"], end="")
    client.close(workspace=workspace, session=session)

    try:
        client.run(workspace=workspace, command="touch example.txt", read_only=True)
    except ShelldError as error:
        print(f"{error.kind}: {error}")
