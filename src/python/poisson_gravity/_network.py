"""How the ranks of a plan reach one another: through mpi4py, so that the module links no MPI."""

import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from mpi4py import MPI

from ._plain import scalar

MOST_MESSAGE_BYTES = 1 << 30  # MPI counts in an int
SHARED_ERRORS = (ValueError, TypeError, MemoryError, KeyboardInterrupt)


def _messages(address: int, first: int, end: int) -> Iterator[MPI.buffer]:
    for at in range(first, end, MOST_MESSAGE_BYTES):
        yield MPI.buffer.fromaddress(address + at, min(end - at, MOST_MESSAGE_BYTES))


def _words(address: int, count: int) -> tuple[MPI.buffer, MPI.Datatype]:
    return MPI.buffer.fromaddress(address, 8 * count), MPI.UINT64_T


def _require_mpi() -> None:
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise ValueError(
            "a plan with comm works only between MPI.Init and MPI.Finalize"
        )


class Network:
    """The compiled module calls it as Header/detail/ranks/network.hpp describes."""

    def __init__(self, comm: MPI.Comm, cuda_aware: bool) -> None:
        if not isinstance(comm, MPI.Comm):
            raise TypeError(f"comm is {comm!r}; allowed: a communicator of mpi4py")
        _require_mpi()
        if comm == MPI.COMM_NULL or comm.Is_inter():
            raise ValueError("comm is COMM_NULL or an intercommunicator")
        # No message of the caller's can meet one on a duplicate.
        self._comm = comm.Dup()
        # The caller's own exit handlers may still solve.
        weakref.finalize(self, self._comm.free).atexit = False
        self._requests: list[MPI.Request] = []
        self.rank = comm.rank
        self.size = comm.size
        with self:
            self.takes_device_memory = scalar("cuda_aware", cuda_aware)
            if not isinstance(self.takes_device_memory, bool):
                raise TypeError(f"cuda_aware is {cuda_aware!r}; allowed: True or False")

    def __enter__(self) -> None:
        _require_mpi()

    # A generator's frame would tie the error, and with it the plan, into a reference cycle.
    def __exit__(
        self, _kind: object, error: BaseException | None, _traceback: object
    ) -> None:
        """If the block raises on any rank, every rank raises the error of the first such."""
        teller = self._least(self.size if error is None else self.rank)
        if error is not None:
            kinds = [kind for kind in SHARED_ERRORS if isinstance(error, kind)]
            kind = kinds[0] if kinds else RuntimeError
            raise self._told_by(teller, kind(f"rank {self.rank}: {error}")) from error
        if teller < self.size:
            raise self._told_by(teller)

    def on_any_rank(self, holds: bool) -> bool:
        return self._least(0 if holds else 1) == 0

    def _least(self, own: int) -> int:
        with self._or_end_job():
            return int(self._comm.allreduce(own, MPI.MIN))

    def _told_by(self, teller: int, own: BaseException | None = None) -> BaseException:
        with self._or_end_job():
            error: BaseException = self._comm.bcast(own, teller)
        return error

    @contextmanager
    def _or_end_job(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # noqa: BLE001
            self.end_job(f"rank {self.rank}: {error!r}")

    def gather(self, address: int, cuts: list[int]) -> None:
        counts = [end - first for first, end in pairwise(cuts)]
        whole = MPI.buffer.fromaddress(address, cuts[-1])
        self._comm.Allgatherv(MPI.IN_PLACE, (whole, counts, cuts[:-1], MPI.BYTE))

    def reduce(self, address: int, count: int, is_sum: bool) -> None:
        operation = MPI.SUM if is_sum else MPI.MAX
        self._comm.Allreduce(MPI.IN_PLACE, _words(address, count), operation)

    def transpose(self, address: int) -> None:
        self._comm.Alltoall(MPI.IN_PLACE, _words(address, self.size))

    def start(
        self, source: int, sent: list[int], target: int, received: list[int]
    ) -> None:
        # Each rank begins with the next one, so that they do not all call on the same.
        others = [*range(self.rank + 1, self.size), *range(self.rank)]
        for post, address, cuts in (
            (self._comm.Irecv, target, received),
            (self._comm.Isend, source, sent),
        ):
            self._requests += [
                post((message, MPI.BYTE), other, 0)
                for other in others
                if cuts[other] < cuts[other + 1]
                for message in _messages(address, cuts[other], cuts[other + 1])
            ]

    def finish(self) -> None:
        MPI.Request.Waitall(self._requests)
        self._requests.clear()

    def end_job(self, message: str) -> None:
        print(f"PoissonGravity: {message}", file=sys.stderr, flush=True)
        self._comm.Abort(3)
