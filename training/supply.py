"""The examples that training steps get: drawn by other processes if it pays, and shown more than once."""

import json
import math
import mmap
import os
from collections.abc import Iterator, Sequence
from itertools import count
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.data.corpus import Split
from training.generator.rng import Rng
from training.tasks.task import Task

Batch = Sequence[Tensor]

POOL_BATCHES = 8  # that a pool holds, times how often it shows an example
REREAD_EVERY = 20  # batches, after which the mined mistakes are read again
MAX_BATCH_BYTES = 64 << 20
UNSEEN = 1000.0  # the priority of a new example: far above any hardness


class Pool:
    """Recent examples of one size. New ones are shown first, and then the hard ones again.

    This hard-example replay saves drawing, and most new examples are too easy to teach anything.
    """

    def __init__(self, like: Batch, size: int, device: torch.device) -> None:
        self._stacks = [each.new_zeros((size, *each.shape[1:]), device=device) for each in like]
        self._priorities, self._shown = torch.zeros(size, device=device), torch.zeros(size, device=device)
        self._added = 0
        self.credit = 0.0  # how many more examples may be taken

    def add(self, batch: Batch, reuse: float) -> None:
        rows = slice(start := self._added % len(self._shown), start + len(batch[0]))
        for stack, new in zip(self._stacks, batch, strict=True):
            stack[rows].copy_(new, non_blocking=True)
        self._priorities[rows], self._shown[rows] = UNSEEN, 0
        self._added += len(batch[0])
        self.credit += reuse * len(batch[0])

    def holds(self, count: int) -> bool:
        return min(self.credit, self._added) >= count

    def take(self, count: int) -> list[Tensor]:
        """Return examples drawn by priority, without replacement (Efraimidis and Spirakis, 2006)."""
        keys = self._priorities / torch.empty_like(self._priorities).exponential_().clamp(min=1e-9)
        self._rows, self.credit = keys.topk(count).indices, self.credit - count
        return [
            each[self._rows].float().contiguous(memory_format=torch.channels_last) for each in self._stacks
        ]

    def rate(self, hardness: Tensor) -> None:
        """Say how hard the last examples were."""
        self._shown[self._rows] += 1
        self._priorities[self._rows] = (hardness.float().sqrt() + 0.01) / self._shown[self._rows] ** 2


class Drawer:
    """A process that draws batches, and hands each over in shared memory, which is faster than a queue."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._memory = torch.frombuffer(mmap.mmap(-1, MAX_BATCH_BYTES), dtype=torch.half)
        context = get_context("fork")  # the corpus takes gigabytes, which the drawers then share
        self._pipe, other_end = context.Pipe()
        self.process = context.Process(target=self._draw, args=(batches, other_end), daemon=True)
        self.process.start()
        other_end.close()

    def fileno(self) -> int:
        """Return what to `wait` on for the next batch."""
        return self._pipe.fileno()

    def take(self, device: torch.device) -> Batch:
        parts = self._parts(self._pipe.recv())
        copies = [each.pin_memory() if device.type == "cuda" else each.clone() for each in parts]
        self._pipe.send("taken")
        return copies

    def _draw(self, batches: Iterator[Batch], pipe: Connection) -> None:
        os.nice(5)  # the process that drives the GPU must not wait for a core
        torch.set_num_threads(1)
        for number, batch in enumerate(batches):
            if number:
                pipe.recv()
            shapes = [tuple(each.shape) for each in batch]
            torch._foreach_copy_(self._parts(shapes), batch)
            pipe.send(shapes)

    def _parts(self, shapes: Sequence[tuple[int, ...]]) -> Batch:
        sizes = [math.prod(shape) for shape in shapes]
        parts = self._memory[: sum(sizes)].split(sizes)
        return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]


class Supply:
    """Gives the pool to take the next batch from. Each example is shown at most `reuse` times on average."""

    def __init__(
        self, task: Task, split: Split, mistakes: Path, seed: int, drawers: int, reuse: float
    ) -> None:
        self._pools: dict[torch.Size, Pool] = {}
        self._own, self._reuse, self.drawn = _batches(task, split, mistakes, str(seed)), reuse, 0
        self._drawers = [Drawer(_batches(task, split, mistakes, f"{seed} {n}")) for n in range(drawers)]

    def pool(self, size: int, device: torch.device) -> Pool:
        for drawer in wait(self._drawers, timeout=0):
            self._add(drawer.take(device), size, device)
        while not (ready := [pool for pool in self._pools.values() if pool.holds(size)]):
            self._add(wait(self._drawers)[0].take(device) if self._drawers else next(self._own), size, device)
        return max(ready, key=lambda pool: pool.credit)

    def close(self) -> None:
        for drawer in self._drawers:
            drawer.process.kill()

    def _add(self, batch: Batch, size: int, device: torch.device) -> None:
        if (shape := batch[0].shape) not in self._pools:
            self._pools[shape] = Pool(batch, round(POOL_BATCHES * self._reuse) * size, device)
        self._pools[shape].add(batch, self._reuse)
        self.drawn += len(batch[0])


def _batches(task: Task, split: Split, mistakes: Path, seed: str) -> Iterator[Batch]:
    for number in count():
        if number % REREAD_EVERY == 0 and mistakes.exists():
            split.mistakes[:] = json.loads(mistakes.read_text())
        examples = task.batch(Rng(f"{task.name} {seed} {number}"), split)
        yield [
            torch.from_numpy(np.stack(each, dtype=np.float32)).half() for each in zip(*examples, strict=True)
        ]
