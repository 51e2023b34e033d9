"""Works in the way that the argument names, while it also takes keys."""

import os
import select
import subprocess
import sys
import threading
import time
import tty

COMPUTE = "import time\nend = time.time() + 1\nwhile time.time() < end: pass"


def read_in_thread():
    threading.Thread(target=os.read, args=(0, 1), daemon=True).start()


def read_until(work):
    def finish():
        work()
        os.write(1, b"done\n")
        os._exit(0)

    threading.Thread(target=finish).start()
    os.read(0, 1)


def spin(frames, pause):
    for frame in range(frames):
        os.write(1, b"\r%d" % frame)
        pause()


def spinner():
    tty.setcbreak(0)
    spin(10, lambda: select.select([0], [], [], 0.08))


def slow_spinner():
    tty.setcbreak(0)
    spin(2, lambda: select.select([0], [], [], 0.6))


def spinner_in_thread():
    read_until(lambda: spin(10, lambda: time.sleep(0.08)))


def computing_in_thread():
    read_until(lambda: exec(COMPUTE))


def sleeping_beside_reader():
    threading.Timer(0.1, read_in_thread).start()
    time.sleep(1)


def computing_in_child():
    read_until(lambda: subprocess.run([sys.executable, "-c", COMPUTE]))


def computing_in_other_group():
    read_until(lambda: subprocess.run([sys.executable, "-c", COMPUTE], preexec_fn=os.setpgrp))


globals()[sys.argv[1]]()
print("done")
