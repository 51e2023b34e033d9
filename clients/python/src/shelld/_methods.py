"""Generated from proto/openrpc.json by scripts/generate.py. Do not edit."""

# fmt: off
from abc import ABC, abstractmethod
from typing import Any, Unpack, cast

from . import protocol


class AsyncMethods(ABC):
    @abstractmethod
    async def call(self, method: str, /, **params: Any) -> Any: ...

    async def create(self, **params: Unpack[protocol.CreateParams]) -> protocol.Created:
        """Starts a live shell, and returns when it is ready. May evict the workspace's oldest shell."""
        return cast("protocol.Created", await self.call("create", **params))

    async def run(self, **params: Unpack[protocol.RunParams]) -> protocol.Reply:
        """Runs a command in a live shell, or without `session` as a one-shot in a session of its own."""
        return cast("protocol.Reply", await self.call("run", **params))

    async def send(self, **params: Unpack[protocol.SendParams]) -> protocol.Reply:
        """Types into a session: `text`, then `keys`, then `enter`. At an idle shell, a complete line becomes a run."""
        return cast("protocol.Reply", await self.call("send", **params))

    async def read(self, **params: Unpack[protocol.ReadParams]) -> protocol.Reply:
        """Reads a session's output. Only a read without `cursor` or `run` moves the client's default cursor."""
        return cast("protocol.Reply", await self.call("read", **params))

    async def close(self, **params: Unpack[protocol.CloseParams]) -> protocol.Empty:
        """Ends a session, and returns when its whole process tree is gone. May be repeated."""
        return cast("protocol.Empty", await self.call("close", **params))

    async def interrupt(self, **params: Unpack[protocol.InterruptParams]) -> protocol.Reply:
        """Stops the whole command line, by force if need be, and keeps the shell."""
        return cast("protocol.Reply", await self.call("interrupt", **params))

    async def list(self, **params: Unpack[protocol.ListParams]) -> protocol.Sessions:
        """Lists sessions, oldest first."""
        return cast("protocol.Sessions", await self.call("list", **params))

    async def screen(self, **params: Unpack[protocol.ScreenParams]) -> protocol.Screen:
        """Gives what a terminal attached to the session would show."""
        return cast("protocol.Screen", await self.call("screen", **params))

    async def resize(self, **params: Unpack[protocol.ResizeParams]) -> protocol.Empty:
        """Changes the size of a session's terminal."""
        return cast("protocol.Empty", await self.call("resize", **params))

    async def search(self, **params: Unpack[protocol.SearchParams]) -> protocol.Matches:
        """Finds the lines of a session's clean text that match a regex."""
        return cast("protocol.Matches", await self.call("search", **params))

    async def diff(self, **params: Unpack[protocol.DiffParams]) -> protocol.Diff:
        """Shows what a command has changed. With neither `run` nor `since`, it is the latest that changed something."""
        return cast("protocol.Diff", await self.call("diff", **params))

    async def undo(self, **params: Unpack[protocol.UndoParams]) -> protocol.Undone:
        """Takes back what a command has changed, and keeps later edits. It chooses runs as `diff` does."""
        return cast("protocol.Undone", await self.call("undo", **params))

    async def history(self, **params: Unpack[protocol.HistoryParams]) -> protocol.Runs:
        """Lists a workspace's commands, newest first. Filters combine, and apply before `limit`."""
        return cast("protocol.Runs", await self.call("history", **params))

    async def approval_check(self, **params: Unpack[protocol.ApprovalCheckParams]) -> protocol.Verdict:
        """Gives the verdict on some actions, and opens no request."""
        return cast("protocol.Verdict", await self.call("approval.check", **params))

    async def approval_request(self, **params: Unpack[protocol.ApprovalRequestParams]) -> protocol.Allowed:
        """Asks leave for something that the client will do itself. Anything but allow is an error."""
        return cast("protocol.Allowed", await self.call("approval.request", **params))

    async def approval_list(self, **params: Unpack[protocol.ApprovalListParams]) -> protocol.Approvals:
        """Lists the requests that are still open, oldest first."""
        return cast("protocol.Approvals", await self.call("approval.list", **params))

    async def approval_resolve(self, **params: Unpack[protocol.ApprovalResolveParams]) -> protocol.Empty:
        """Answers a request. Only for a person."""
        return cast("protocol.Empty", await self.call("approval.resolve", **params))

    async def grants_list(self, **params: Unpack[protocol.GrantsListParams]) -> protocol.Grants:
        """Lists what answers wider than `once` have saved: grants, and denials."""
        return cast("protocol.Grants", await self.call("grants.list", **params))

    async def grants_revoke(self, **params: Unpack[protocol.GrantsRevokeParams]) -> protocol.Empty:
        """Removes a grant or a saved denial. Only for a person."""
        return cast("protocol.Empty", await self.call("grants.revoke", **params))

    async def grants_revoke_many(self, **params: Unpack[protocol.GrantsRevokeManyParams]) -> protocol.Revoked:
        """Removes several grants and saved denials. If an id is unknown, none is removed. Only for a person."""
        return cast("protocol.Revoked", await self.call("grants.revoke_many", **params))

    async def audit_list(self, **params: Unpack[protocol.AuditListParams]) -> protocol.AuditEntries:
        """Lists the audit, newest first. Filters combine, and apply before `limit`."""
        return cast("protocol.AuditEntries", await self.call("audit.list", **params))

    async def audit_report(self, **params: Unpack[protocol.AuditReportParams]) -> protocol.Empty:
        """Records something that the client did itself."""
        return cast("protocol.Empty", await self.call("audit.report", **params))

    async def daemon_info(self, **params: Unpack[protocol.DaemonInfoParams]) -> protocol.Info:
        """Describes the daemon."""
        return cast("protocol.Info", await self.call("daemon.info", **params))

    async def daemon_stop(self, **params: Unpack[protocol.DaemonStopParams]) -> protocol.Empty:
        """Stops the daemon. Only for a person."""
        return cast("protocol.Empty", await self.call("daemon.stop", **params))

    async def rpc_discover(self, **params: Unpack[protocol.RpcDiscoverParams]) -> Any:
        """Gives this document."""
        return cast("Any", await self.call("rpc.discover", **params))


class Methods(ABC):
    @abstractmethod
    def call(self, method: str, /, **params: Any) -> Any: ...

    def create(self, **params: Unpack[protocol.CreateParams]) -> protocol.Created:
        """Starts a live shell, and returns when it is ready. May evict the workspace's oldest shell."""
        return cast("protocol.Created", self.call("create", **params))

    def run(self, **params: Unpack[protocol.RunParams]) -> protocol.Reply:
        """Runs a command in a live shell, or without `session` as a one-shot in a session of its own."""
        return cast("protocol.Reply", self.call("run", **params))

    def send(self, **params: Unpack[protocol.SendParams]) -> protocol.Reply:
        """Types into a session: `text`, then `keys`, then `enter`. At an idle shell, a complete line becomes a run."""
        return cast("protocol.Reply", self.call("send", **params))

    def read(self, **params: Unpack[protocol.ReadParams]) -> protocol.Reply:
        """Reads a session's output. Only a read without `cursor` or `run` moves the client's default cursor."""
        return cast("protocol.Reply", self.call("read", **params))

    def close(self, **params: Unpack[protocol.CloseParams]) -> protocol.Empty:
        """Ends a session, and returns when its whole process tree is gone. May be repeated."""
        return cast("protocol.Empty", self.call("close", **params))

    def interrupt(self, **params: Unpack[protocol.InterruptParams]) -> protocol.Reply:
        """Stops the whole command line, by force if need be, and keeps the shell."""
        return cast("protocol.Reply", self.call("interrupt", **params))

    def list(self, **params: Unpack[protocol.ListParams]) -> protocol.Sessions:
        """Lists sessions, oldest first."""
        return cast("protocol.Sessions", self.call("list", **params))

    def screen(self, **params: Unpack[protocol.ScreenParams]) -> protocol.Screen:
        """Gives what a terminal attached to the session would show."""
        return cast("protocol.Screen", self.call("screen", **params))

    def resize(self, **params: Unpack[protocol.ResizeParams]) -> protocol.Empty:
        """Changes the size of a session's terminal."""
        return cast("protocol.Empty", self.call("resize", **params))

    def search(self, **params: Unpack[protocol.SearchParams]) -> protocol.Matches:
        """Finds the lines of a session's clean text that match a regex."""
        return cast("protocol.Matches", self.call("search", **params))

    def diff(self, **params: Unpack[protocol.DiffParams]) -> protocol.Diff:
        """Shows what a command has changed. With neither `run` nor `since`, it is the latest that changed something."""
        return cast("protocol.Diff", self.call("diff", **params))

    def undo(self, **params: Unpack[protocol.UndoParams]) -> protocol.Undone:
        """Takes back what a command has changed, and keeps later edits. It chooses runs as `diff` does."""
        return cast("protocol.Undone", self.call("undo", **params))

    def history(self, **params: Unpack[protocol.HistoryParams]) -> protocol.Runs:
        """Lists a workspace's commands, newest first. Filters combine, and apply before `limit`."""
        return cast("protocol.Runs", self.call("history", **params))

    def approval_check(self, **params: Unpack[protocol.ApprovalCheckParams]) -> protocol.Verdict:
        """Gives the verdict on some actions, and opens no request."""
        return cast("protocol.Verdict", self.call("approval.check", **params))

    def approval_request(self, **params: Unpack[protocol.ApprovalRequestParams]) -> protocol.Allowed:
        """Asks leave for something that the client will do itself. Anything but allow is an error."""
        return cast("protocol.Allowed", self.call("approval.request", **params))

    def approval_list(self, **params: Unpack[protocol.ApprovalListParams]) -> protocol.Approvals:
        """Lists the requests that are still open, oldest first."""
        return cast("protocol.Approvals", self.call("approval.list", **params))

    def approval_resolve(self, **params: Unpack[protocol.ApprovalResolveParams]) -> protocol.Empty:
        """Answers a request. Only for a person."""
        return cast("protocol.Empty", self.call("approval.resolve", **params))

    def grants_list(self, **params: Unpack[protocol.GrantsListParams]) -> protocol.Grants:
        """Lists what answers wider than `once` have saved: grants, and denials."""
        return cast("protocol.Grants", self.call("grants.list", **params))

    def grants_revoke(self, **params: Unpack[protocol.GrantsRevokeParams]) -> protocol.Empty:
        """Removes a grant or a saved denial. Only for a person."""
        return cast("protocol.Empty", self.call("grants.revoke", **params))

    def grants_revoke_many(self, **params: Unpack[protocol.GrantsRevokeManyParams]) -> protocol.Revoked:
        """Removes several grants and saved denials. If an id is unknown, none is removed. Only for a person."""
        return cast("protocol.Revoked", self.call("grants.revoke_many", **params))

    def audit_list(self, **params: Unpack[protocol.AuditListParams]) -> protocol.AuditEntries:
        """Lists the audit, newest first. Filters combine, and apply before `limit`."""
        return cast("protocol.AuditEntries", self.call("audit.list", **params))

    def audit_report(self, **params: Unpack[protocol.AuditReportParams]) -> protocol.Empty:
        """Records something that the client did itself."""
        return cast("protocol.Empty", self.call("audit.report", **params))

    def daemon_info(self, **params: Unpack[protocol.DaemonInfoParams]) -> protocol.Info:
        """Describes the daemon."""
        return cast("protocol.Info", self.call("daemon.info", **params))

    def daemon_stop(self, **params: Unpack[protocol.DaemonStopParams]) -> protocol.Empty:
        """Stops the daemon. Only for a person."""
        return cast("protocol.Empty", self.call("daemon.stop", **params))

    def rpc_discover(self, **params: Unpack[protocol.RpcDiscoverParams]) -> Any:
        """Gives this document."""
        return cast("Any", self.call("rpc.discover", **params))
