"""Prints its first argument, and then answers single keys until `q`. The second names a socket to hold meanwhile."""

import os
import select
import socket
import sys
import tty

sockets = []
if sys.argv[2] != "none":
    sockets = [socket.create_server(("127.0.0.1", 0))]
if sys.argv[2] == "connection":
    sockets = [socket.create_connection(sockets[0].getsockname()), sockets[0].accept()[0]]

# As a relay does, the program with a connection leaves its output raw.
(tty.setraw if sys.argv[2] == "connection" else tty.setcbreak)(0)
os.write(1, sys.argv[1].encode())
while select.select([0, *sockets], [], []) and (key := os.read(0, 1)) != b"q":
    # Escape may be the start of a longer key.
    select.select([0], [], [], 0.4 if key == b"\x1b" else 0.05)
    os.write(1, b"key %d\r\n" % key[0])
