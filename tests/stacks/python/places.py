"""Puts a thread to sleep in each kind of frame, and prints the stack that Python itself sees."""

import asyncio
import json
import os
import sys
import threading
import time


def nap(frame):
    frames = []
    while frame:
        frames.append([frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno])
        frame = frame.f_back
    said = {"kind": "place", "tid": threading.get_native_id(), "frames": frames}
    os.write(1, json.dumps(said).encode() + b"\n")
    return 1


def rest():
    time.sleep(nap(sys._getframe()))


def generator():
    yield 1
    yield rest()


def in_generator():
    return sum(1 for _ in generator())


async def coroutine():
    await asyncio.sleep(0)
    rest()


def in_coroutine():
    asyncio.run(coroutine())


def in_handler():
    try:
        raise ValueError
    except ValueError:
        max(
            [0],
            key=lambda _: [rest() for _ in range(1)],
        )


def in_class():
    class Model:
        def __init__(self, last):
            if last:
                rest()

    # Called often enough for the interpreter to specialize the call.
    for turn in range(2000):
        Model(turn == 1999)


def in_recursion(depth=40):
    return in_recursion(depth - 1) if depth else rest()


def after_long_jumps():
    source = "x = 0\n" * 300 + "for x in range(2):\n" + "\n" * 700 + "  x and rest()\n  y = 1\n"
    exec(compile(source, "/jobs/jumps.py", "exec"), {"rest": rest})


def in_other_alphabets():
    source = "def größe(): 训练()\ndef 训练(): rest()\ngröße()"
    exec(compile(source, "/jobs/🚀.py", "exec"), {"rest": rest})


for place in (
    in_generator,
    in_coroutine,
    in_handler,
    in_class,
    in_recursion,
    after_long_jumps,
    in_other_alphabets,
):
    threading.Thread(target=place).start()
rest()
