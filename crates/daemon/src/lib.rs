//! The shelld daemon: JSON-RPC, approval and the session table.
