"""Calls on one plan take turns, and a forked child never waits for a thread that it lacks."""

import os
import threading
import weakref
from contextlib import AbstractContextManager


class PlanLock:
    def __init__(self, distributed: bool = False) -> None:
        self._lock = threading.Lock()
        self._distributed = distributed
        self._refusal: str | None = None
        _locks.add(self)

    def turn(self) -> AbstractContextManager[bool]:
        if self._refusal is not None:
            raise RuntimeError(self._refusal)
        return self._lock

    def after_fork(self) -> None:
        if self._distributed:
            self._refusal = (
                "this process was forked from a rank, and is none itself; "
                "make a plan without comm here"
            )
        elif self._lock.locked():
            # The call stopped at any point, so the plan's tables may be half written.
            self._refusal = (
                "this process was forked during a call on this plan; make a new plan here, "
                "or fork between calls"
            )
        # A thread that was waiting may own the lock before locked() tells so.
        self._lock = threading.Lock()


_locks: weakref.WeakSet[PlanLock] = weakref.WeakSet()


def _after_fork() -> None:
    for lock in _locks:
        lock.after_fork()


os.register_at_fork(after_in_child=_after_fork)
