"""Running tasks on Dask `distributed`. Workers need lawgold, but none of the user's files."""

import asyncio
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from lawgold._support.errors import InputError
from lawgold._support.progress import ProgressBar
from lawgold.simulation.scans.plan import Job
from lawgold.simulation.scans.pools import Pool
from lawgold.simulation.scans.store import computing_versions
from lawgold.simulation.scans.work import Piece, Trainer

try:
    import distributed
except ImportError:
    raise InputError("a cluster needs Dask: pip install 'lawgold[cluster]'.") from None

CONNECT_SECONDS = 5


@contextmanager
def connected(client: Any) -> Iterator[distributed.Client]:
    """The user's client as it is, or one of our own for an address."""
    if isinstance(client, distributed.Client):
        if client.status != "running":
            raise InputError(f"the Dask client is {client.status}.")
        yield client
        return
    if not isinstance(client, str) or not client.strip():
        raise InputError(f"{client!r} is neither a Dask client nor a scheduler's address.")
    try:
        # A client would wait for ever on a port that listens but is silent. The thread is for
        # notebooks, whose own thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(client.strip())).result()
        own = distributed.Client(client.strip(), set_as_default=False)
    except (OSError, ValueError, TypeError, MemoryError) as error:
        raise InputError(
            f"no Dask scheduler answers at {client} ({str(error) or 'timed out'}). Give the "
            "address that the scheduler printed when it started, as in tcp://127.0.0.1:8786."
        ) from None
    with own:
        yield own


async def _greet(address: str) -> None:
    security = distributed.Security().get_connection_args("client")
    async with (
        asyncio.timeout(CONNECT_SECONDS),
        distributed.rpc(address, connection_args=security) as rpc,
    ):
        if (kind := (await rpc.identity())["type"]) != "Scheduler":
            raise ValueError(f"it is a {kind}")


class _Delivery(distributed.WorkerPlugin):
    """The scheduler hands a plugin to every worker, even one that starts after another's death."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.versions = trainer, computing_versions()

    def setup(self, worker: Any) -> None:
        self.found = computing_versions()


class ClusterPool(Pool):
    deaths = (distributed.KilledWorker,)

    def __init__(self, trainer: Trainer, bar: ProgressBar, client: distributed.Client) -> None:
        super().__init__(trainer, bar)
        self.client, self.name = client, f"lawgold-{uuid4().hex}"
        threads = sum(client.nthreads().values())
        if not threads and bar.show:
            print("The scheduler has no workers yet. Waiting for them.", file=sys.stderr)
        self.workers, self.backlog = max(threads, 1), max(4 * threads, 1000)
        try:
            client.register_plugin(_Delivery(trainer), name=self.name)
        except ImportError as error:
            self._withdraw()
            raise InputError(f"the Dask workers lack a package: {error}.") from None
        self.executor = client.get_executor(pure=False)  # Dask merges "pure" calls that look alike

    def submit(self, job: Job) -> Future:
        # Inside a partial, Dask leaves the task alone; it would search arguments for futures.
        return self.counted(self.executor.submit(partial(_run, self.name, job)), job)

    def close(self) -> None:
        if self.client.status == "running":
            self.executor.shutdown(wait=False)
            self._withdraw()

    def _withdraw(self) -> None:
        with suppress(OSError, ValueError, KeyError):  # a worker or the scheduler has gone
            self.client.unregister_worker_plugin(self.name)


def _run(name: str, job: Job) -> list[Piece]:
    delivery: Any = distributed.get_worker().plugins[name]
    for package, version in delivery.versions.items():
        if (found := delivery.found.get(package)) != version:
            raise InputError(
                f"a Dask worker has {package} {found}, but this machine has {version}. "
                "Results would differ, so install the same on both."
            )
    return delivery.trainer(job)
