"""Usage: fetches.py PORT COUNT close|hold. Fetches a page COUNT times, each time over a new connection."""

import signal
import sys
from http.client import HTTPConnection

port, count, ending = sys.argv[1:]
connections = [HTTPConnection("localhost", int(port)) for _ in range(int(count))]
for connection in connections:
    connection.request("GET", "/page")
    if connection.getresponse().read() != b"page":
        sys.exit("the page is wrong")
    if ending == "close":
        connection.close()
if ending == "hold":
    print("all are open", flush=True)
    signal.pause()
