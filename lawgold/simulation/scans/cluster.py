"""Running tasks on Dask `distributed`. Workers need the code, but none of the input files."""

import asyncio
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import cast
from uuid import uuid4

from lawgold._support.errors import InputError
from lawgold._support.progress import ProgressBar, tell
from lawgold.experiment import Experiment
from lawgold.simulation.code import ExpectedCode
from lawgold.simulation.scans.plan import Job
from lawgold.simulation.scans.pools import Pool
from lawgold.simulation.scans.work import Piece, Trainer

try:
    import distributed
    from distributed.protocol.pickle import dumps, loads
except ImportError:
    raise InputError("a cluster needs Dask: pip install 'lawgold[cluster]'.") from None

CONNECT_SECONDS = 5
# Tasks that wait at the scheduler. There are enough for many more workers to join.
BACKLOG_PER_THREAD, LEAST_BACKLOG = 4, 1000


@contextmanager
def connected(client: object) -> Iterator[distributed.Client]:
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

    def __init__(self, trainer: Trainer, code: ExpectedCode) -> None:
        self.parcel = dumps((trainer, code))  # Dask would report a failure to unpack it obscurely

    def setup(self, worker: distributed.Worker) -> None:
        try:
            self.trainer, code = loads(self.parcel)
        except (ImportError, AttributeError) as error:  # a module is missing, or a name in one
            self.fault = f"lacks some code: {error}"
        else:
            difference = code.difference()
            self.fault = f"has {difference}" if difference else ""


class ClusterPool(Pool):
    deaths = (distributed.KilledWorker,)

    def __init__(
        self,
        trainer: Trainer,
        bar: ProgressBar,
        client: distributed.Client,
        experiments: Iterable[Experiment],
    ) -> None:
        super().__init__(trainer, bar)
        self.client, self.name = client, f"lawgold-{uuid4().hex}"
        threads = sum(client.nthreads().values())
        if not threads and bar.show:
            tell("The scheduler has no workers yet. Waiting for them.")
        self.workers = max(threads, 1)
        self.backlog = max(BACKLOG_PER_THREAD * threads, LEAST_BACKLOG)
        delivery = _Delivery(trainer, ExpectedCode(experiments, [type(trainer), trainer.measures]))
        try:
            client.register_plugin(delivery, name=self.name)
        except Exception as error:  # Dask passes on no more than the text of a worker's error
            self._withdraw()
            raise InputError(f"the Dask workers cannot load lawgold: {error}.") from None
        self.executor = client.get_executor(pure=False)  # Dask merges "pure" calls that look alike

    def submit(self, job: Job) -> Future:
        # Left to Dask, a job whose code a worker lacks would never end.
        return self.counted(self.executor.submit(_run, self.name, dumps(job)), job)

    def close(self) -> None:
        if self.client.status == "running":
            self.executor.shutdown(wait=False)
            self._withdraw()

    def _withdraw(self) -> None:
        with suppress(OSError, ValueError, KeyError):  # a worker or the scheduler has gone
            self.client.unregister_worker_plugin(self.name)


def _run(name: str, job: bytes) -> list[Piece]:
    delivery = cast(_Delivery, distributed.get_worker().plugins[name])
    if delivery.fault:
        raise InputError(
            f"a Dask worker {delivery.fault}. Install the same on both, and restart the workers."
        )
    return delivery.trainer(loads(job))
