"""Runs the guarded server as a child process, and carries lines between it and the client on standard I/O.

Threads do the blocking reads and writes, since asyncio cannot watch a file or a Windows console.
"""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, cast

from whyso.errors import WhysoError
from whyso.tools.proxy.relay import Relay

# Once the client has left: for the calls that it had sent, and then for the server.
_SECONDS_TO_DECIDE, _SECONDS_TO_EXIT = 30, 5
_PASSED_ON = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def serve(command: Sequence[str], attach: Callable[[Relay], object]) -> int:
    """Run the server until it exits, and return its exit status. `attach` gives the relay its handlers.

    The server inherits the environment, the working folder and standard error, and is sent the signals that we get.
    """
    try:
        # `which` finds npx.cmd for npx on Windows.
        program = shutil.which(command[0]) or command[0]
        child = subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise WhysoError(f"cannot start {command[0]}: {error.strerror}. Check the command after --") from None
    try:
        status = asyncio.run(_carry(child, attach))
    finally:
        child.kill()
    return 128 - status if status < 0 else status


async def _carry(child: "subprocess.Popen[bytes]", attach: Callable[[Relay], object]) -> int:
    loop = asyncio.get_running_loop()
    for_server: SimpleQueue[bytes] = SimpleQueue()

    def to_client(line: bytes) -> None:
        try:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        except OSError:
            stop(signal.SIGTERM)

    def stop(number: int, _: object = None) -> None:
        child.send_signal(number if os.name == "posix" else signal.SIGTERM)
        loop.call_soon_threadsafe(loop.call_later, _SECONDS_TO_EXIT, child.kill)

    def read(stream: IO[bytes], handle: Callable[[bytes], None]) -> None:
        # A stream of its own: Python aborts at exit if a thread is still reading `sys.stdin`.
        for line in os.fdopen(stream.fileno(), "rb", closefd=False):
            loop.call_soon_threadsafe(handle, line)

    def write_to_server() -> None:
        with suppress(OSError), cast(IO[bytes], child.stdin) as pipe:
            for line in iter(for_server.get, b""):
                pipe.write(line)
                pipe.flush()

    async def serve_client() -> None:
        await _in_a_thread(read, sys.stdin.buffer, relay.from_client)
        await asyncio.wait([asyncio.create_task(relay.client_left())], timeout=_SECONDS_TO_DECIDE)
        for_server.put(b"")
        loop.call_later(_SECONDS_TO_EXIT, stop, signal.SIGTERM)

    attach(relay := Relay(to_client, for_server.put))
    for number in _PASSED_ON:
        signal.signal(number, stop)
    _in_a_thread(write_to_server)
    output, client = _in_a_thread(read, child.stdout, relay.from_server), asyncio.create_task(serve_client())
    await _in_a_thread(child.wait)
    client.cancel()
    # A process that the server left behind may keep its output open for ever.
    await asyncio.wait([output], timeout=_SECONDS_TO_EXIT)
    return child.returncode


def _in_a_thread(work: Callable[..., object], *arguments: Any) -> "asyncio.Task[Any]":
    """Start blocking work in a daemon thread. Python would wait at exit for a thread of `asyncio.to_thread`."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def run() -> None:
        # The loop is closed once the server has exited.
        with suppress(RuntimeError):
            try:
                work(*arguments)
            finally:
                loop.call_soon_threadsafe(done.set)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.create_task(done.wait())
