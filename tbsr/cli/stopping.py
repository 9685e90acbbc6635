"""Ctrl-C and SIGTERM: a moment to tidy up, and then the end, whatever is running.

Nothing that we write is harmed by a sudden end, so that is always the way out.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

#: The seconds that tidying up may take. A kernel, or its compilation, cannot be interrupted.
GRACE = 2.0


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Either signal raises KeyboardInterrupt in the block, and the process ends after it."""
    received: list[int] = []
    usual_hook, ending = sys.unraisablehook, threading.RLock()

    def end(number: int) -> None:
        with ending:
            with suppress(OSError):
                os.write(2, b"tbsr: error: interrupted\n")
            os._exit(128 + number)

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    def unraisable(report: Any) -> None:
        """A library whose callback was interrupted would go on, with a wrong answer."""
        end(received[0]) if received else usual_hook(report)

    def watch() -> None:
        number = alarm.recv(1)[0]
        time.sleep(GRACE)
        end(number)

    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    threading.Thread(target=watch, daemon=True).start()
    sys.unraisablehook = unraisable
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:  # as in a script's background job
                signal.signal(number, interrupt)
        yield
    finally:  # an import may have turned the interruption into any other error
        received.append(0)  # the work is over, and a signal has nothing more to interrupt
        if received[0]:
            with suppress(OSError):
                sys.stdout.flush()
            end(received[0])
