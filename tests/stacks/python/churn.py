"""Makes and drops frames, code and threads as fast as it can, in stacks of known shapes."""

import sys
import threading
import time


def left_leaf():
    return sum(range(20))


def right_leaf():
    yield sum(range(20))


def left():
    return left_leaf()


def right():
    return list(right_leaf())


def work(turns):
    for _ in range(turns):
        left()
        right()


end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    exec(compile("work(2000)", "/jobs/made.py", "exec"))
    thread = threading.Thread(target=work, args=(2000,))
    thread.start()
    thread.join()
