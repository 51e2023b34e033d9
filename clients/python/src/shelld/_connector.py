"""Finds the daemon, starts it if need be, and introduces the client to it."""

import asyncio
import os
import time
from typing import NamedTuple, TypedDict

from ._address import Address
from ._error import ShelldError, client_closed
from ._launch import Launch, start_by_shellctl
from ._wire import Wire
from .protocol import Hello, Role

PROTOCOL = 1
# How long a daemon may take to answer. One on its way out holds the lock until its sessions are closed.
START_TIMEOUT = 30
# How long whoever is restarting the daemon gets to do so, before a client that lost it starts one.
RESTART_GRACE = 0.5
LONGEST_PAUSE = 0.05


class Options(TypedDict, total=False):
    name: str
    """The name shown in history and the audit. Each name has its own default cursors."""
    role: Role
    """Default: `agent`. What a `person` runs is not asked about, so never let a model use such a client."""
    start: bool
    """Start the daemon if none answers, though never from inside one of its sessions. Default: true."""
    home: str | os.PathLike[str]
    """The daemon's folder. Default: `SHELLD_HOME`, else the user's own."""
    program: str | os.PathLike[str]
    """The `shelld` to run. By default `shellctl` starts it, through the login service if there is one."""


class Link(NamedTuple):
    wire: Wire
    hello: Hello


class Connector:
    """Keeps one connection at a time, made when needed."""

    def __init__(self, options: Options) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
        self.address = Address(options.get("home"))
        self._options = options
        self._link: Link | None = None
        self._dialling = asyncio.Lock()
        self._is_closed = False

    async def link(self, starts: bool = True) -> Link:
        async with self._dialling:
            if self._link is None or self._link.wire.failure:
                was_lost, self._link = self._link is not None, None
                self._link = await self._connect(starts, was_lost)
            if self._is_closed:
                self.close()
                raise client_closed()
            return self._link

    def close(self) -> None:
        self._is_closed = True
        if self._link:
            self._link.wire.close(client_closed())

    async def _connect(self, starts: bool, was_lost: bool) -> Link:
        may_start = starts and self._options.get("start", True)
        is_inside = self.address.is_inside_session()
        grace = RESTART_GRACE if may_start and not is_inside else RESTART_GRACE * 10
        if link := await self._keep_trying(grace if was_lost and starts else 0):
            return link
        if not may_start:
            raise ShelldError("not_running", "the daemon is not running")
        if is_inside:
            raise ShelldError(
                "inside_session",
                "the daemon is not running, and one started inside a session would end with it; "
                "run `shellctl daemon restart` in a terminal of your own",
            )
        if "program" not in self._options:
            await asyncio.to_thread(start_by_shellctl, self.address, START_TIMEOUT)
        launch = Launch(self.address, os.fspath(self._options.get("program", "shelld")))
        try:
            if link := await self._keep_trying(START_TIMEOUT, launch):
                return link
            raise launch.error(launch.see_log(f"it gave no answer in {START_TIMEOUT} s"))
        finally:
            launch.release()

    async def _keep_trying(self, patience: float, launch: Launch | None = None) -> Link | None:
        deadline, pause = time.monotonic() + patience, 0.001
        while not self._is_closed:
            if (link := await self._try_once()) or time.monotonic() >= deadline:
                return link
            if launch:
                launch.tend()
            await asyncio.sleep(pause := min(pause * 2, LONGEST_PAUSE))
        raise client_closed()

    async def _try_once(self) -> Link | None:
        """Gives `None` if no daemon listens, or the one that did is on its way out."""
        if not (streams := await self.address.open()):
            return None
        wire = Wire(*streams)
        try:
            return Link(wire, await self._greet(wire))
        except BaseException as error:
            wire.close(client_closed())
            if isinstance(error, ShelldError) and error.kind == "disconnected":
                return None
            raise

    async def _greet(self, wire: Wire) -> Hello:
        params = {"client": self._options.get("name"), "role": self._options.get("role")}
        try:
            async with asyncio.timeout(START_TIMEOUT):
                hello: Hello = await wire.call("hello", params)
        except TimeoutError:
            raise ShelldError("connect_failed", "the daemon does not answer; run `shellctl doctor`") from None
        if hello["protocol"] != PROTOCOL:
            raise ShelldError(
                "other_protocol",
                f"the running daemon (version {hello['version']}) speaks protocol {hello['protocol']}, and this client "
                f"speaks {PROTOCOL}; install matching versions, then run `shellctl daemon restart`",
            )
        return hello
