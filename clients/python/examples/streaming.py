"""Streams two commands at once."""

import asyncio
from pathlib import Path

from shelld import AsyncClient


async def show(client: AsyncClient, command: str) -> None:
    async for page in client.stream(workspace=Path.cwd(), command=command):
        print(page["output"], end="")
    print(f"{command!r} ended with {page.get('exit_code')}")


async def main() -> None:
    async with AsyncClient(name="example") as client:
        await asyncio.gather(show(client, "echo one; sleep 0.2; echo three"), show(client, "sleep 0.1; echo two"))


asyncio.run(main())
