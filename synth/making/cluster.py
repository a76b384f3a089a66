"""Running tasks on a Ray cluster, in the way that `on_workers` runs them on this machine."""

import logging
import os
import pickle
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, TypeVar, cast
from unittest.mock import patch

from engine.errors import UserError
from engine.processes import IMPORT_OWN_PACKAGES
from engine.progress import Progress
from synth.batches import Batches, Item, Result, in_order
from synth.making.workers import ATTEMPTS, DIED, ONE_THREAD

Reply = TypeVar("Reply")

LOCAL = "local"  # the address that starts a cluster on this machine
SMALLEST_OBJECT_STORE = 80 << 20  # most results are a few bytes, and Ray puts larger ones on disk
FEWEST_AHEAD = 256  # tasks that wait are what makes a cluster add machines


@contextmanager
def connected(address: str, cpus: int) -> Iterator[ModuleType]:
    """Ray, on the cluster at `address`, or on a new one of `cpus` workers that only this machine can reach."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        try:
            import ray
        except ImportError:
            raise UserError("A cluster needs Ray: pip install 'dreamve-studio[ray]'") from None
        if ray.is_initialized():  # the caller's own
            yield ray
            return
        options: dict[str, Any] = {}
        if address == LOCAL:
            # Ray has no option for either of these. Its API server asks the clouds' metadata addresses where it runs,
            # even with usage reporting off; and it stays on loopback only where it takes itself for a laptop.
            stack.enter_context(patch("ray._private.node.Node.start_api_server"))
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            stack.enter_context(patch.dict(os.environ, ONE_THREAD, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
            options = {"num_cpus": cpus, "include_dashboard": False, "object_store_memory": SMALLEST_OBJECT_STORE}
            options["resources"] = {"TPU": 0}  # where it finds one, it asks the metadata address too
        stack.callback(ray.shutdown)
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:  # for a node that is slow to start, Ray raises no narrower class
            raise UserError(f"Cannot use the Ray cluster at {address}: {str(error).splitlines()[0]}") from None
        yield ray


def on_cluster(
    ray: ModuleType, task: Callable[[Item], Result], items: Iterable[Item], progress: Progress
) -> Batches[Item, Result | str]:
    """Each item with its result, in order, or with `DIED`. Ray runs a lost task again."""
    remote = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(_caller())
    ahead = max(FEWEST_AHEAD, 4 * int(ray.cluster_resources().get("CPU", 0)))
    running = {}

    def submit(item: Item) -> Future[Result | str]:
        outcome: Future[Result | str] = Future()
        outcome.set_running_or_notify_cancel()
        running[outcome] = reference = remote.remote(_packed(ray, task, item))

        def settle(done: Future) -> None:
            del running[outcome]
            error = done.exception()
            if error is None:
                outcome.set_result(done.result())
            elif isinstance(error, ray.exceptions.RayTaskError):
                outcome.set_exception(error.cause)
            else:
                outcome.set_result(DIED)

        reference.future().add_done_callback(settle)
        return outcome

    try:
        yield from in_order(submit, items, ahead, progress)
    finally:
        for reference in list(running.values()):
            ray.cancel(reference, force=True)


def on_devices(
    ray: ModuleType,
    task: Callable[[Item], Reply],
    receive: Callable[[Reply], Result],
    items: Iterable[Item],
    count: int | None,
    progress: Progress,
) -> Batches[Item, Result | str]:
    """Like `on_cluster`, for tasks that keep a model loaded: on `count` lasting workers, by default one for each GPU.

    Plain tasks would not do, as Ray may hand a worker another GPU than the one that its model is on. `receive` runs
    here as soon as a reply comes, so that large replies do not wait in memory for their turn.
    """
    gpus = int(ray.cluster_resources().get("GPU", 0))
    needs = {"num_gpus": 1, "num_cpus": 0} if gpus else {"num_cpus": 1}
    unpack_and_call = _caller()

    @ray.remote(**needs, max_restarts=-1, max_task_retries=ATTEMPTS - 1)
    class Worker:
        def call(self, packed: bytes) -> Any:
            return unpack_and_call(packed)

    workers = [cast(Any, Worker).remote() for _ in range(count or gpus or 1)]
    idle: queue.SimpleQueue = queue.SimpleQueue()
    for worker in workers:  # one that the cluster has no room for is never given a task
        ready = worker.call.remote(_packed(ray, bool, 0)).future()
        ready.add_done_callback(lambda _, worker=worker: idle.put(worker))

    def call(item: Item) -> Result | str:
        worker = idle.get()
        try:
            reply = ray.get(worker.call.remote(_packed(ray, task, item)))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError:
            return DIED
        finally:
            idle.put(worker)
        return receive(reply)

    with ThreadPoolExecutor(len(workers)) as threads:
        try:
            yield from in_order(lambda item: threads.submit(call, item), items, 2 * len(workers), progress)
        finally:
            for worker in workers:
                ray.kill(worker)


def _packed(ray: ModuleType, task: Callable[[Item], object], item: Item) -> bytes:
    return ray.cloudpickle.dumps((task, item))


def _caller() -> Callable[[bytes], Any]:
    """Ray puts our working folder first on its workers' path. A local function travels whole, and so can come first."""

    def call(packed: bytes) -> Any:
        exec(IMPORT_OWN_PACKAGES, {})
        task, item = pickle.loads(packed)
        return task(item)

    return call
