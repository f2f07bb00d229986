"""Collects garbage on one line and works on another, beside a thread that sleeps."""

import gc
import threading
import time

gc.disable()
kept = [[] for _ in range(300_000)]
threading.Thread(target=time.sleep, args=(1,)).start()
end = time.monotonic() + 1
while time.monotonic() < end:
    gc.collect()  # collects
    sum(range(500_000))  # works
