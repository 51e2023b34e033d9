"""Client for shelld: real terminals for coding agents and editors."""

from . import protocol
from ._blocking import Client
from ._client import AsyncClient
from ._error import ShelldError

__all__ = ["AsyncClient", "Client", "ShelldError", "protocol"]
