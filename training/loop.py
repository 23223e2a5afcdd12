"""The training loop. It validates as it goes, keeps the best weights, and resumes from its checkpoint."""

import copy
import json
import logging
import math
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
from torch import Tensor

from sealseg import threads
from sealseg.detect.network import Network as Runtime
from training.data.corpus import Corpus
from training.export import to_onnx
from training.generator.rng import Rng
from training.networks.layers import Network
from training.optimizer import Optimizer, has_fast_16_bits
from training.supply import Supply
from training.tasks.task import Task

WARM_UP, SAVE_EVERY = 150, 500  # steps
VALIDATIONS = 12  # in a run
COOLING = 0.7  # the share of the run over which the rate falls to nothing
AVERAGING = 0.003  # the weight of each step in the moving average of the weights, which is what is exported
# A GPU takes larger batches, and is so much faster than drawing that it sees each example more often.
CPU_REUSE, GPU_REUSE, GPU_BATCHES = 1.5, 6, 4
log = logging.getLogger(__name__)


def train(task: Task, corpus: Corpus, steps: int, work: Path, deadline: float = math.inf) -> None:
    """Train a network for so many steps, or until a `time.time()`. The rate falls toward the nearer end.

    In `work`, NAME.onnx is the best network yet, NAME.json the record, and NAME.pt the checkpoint.
    """
    fitted, checkpoint, gpu = (
        corpus.split(held_out=False),
        work / f"{task.name}.pt",
        torch.cuda.is_available(),
    )
    done, drawn, *states = torch.load(checkpoint, "cpu") if checkpoint.exists() else (0, 0)
    validator = ProcessPoolExecutor(1, get_context("fork"))
    validation = validator.submit(os.nice, 3)  # forks now, while this process has no threads of the GPU's
    drawers = max(round(task.drawing_share * os.cpu_count()), 1) if gpu else 0
    supply = Supply(task, fitted, _mistakes(task, work), done, drawers, GPU_REUSE if gpu else CPU_REUSE)

    device, batch = torch.device("cuda" if gpu else "cpu"), task.batch_size * (GPU_BATCHES if gpu else 1)
    network = task.network()
    if not states:
        network.load_pretrained()
    if gpu:  # some layers are frozen only to spare a CPU
        network.requires_grad_()
    optimizer = Optimizer(network.to(device, memory_format=torch.channels_last))
    average = copy.deepcopy(network)
    parts = [network, average, *optimizer.parts]
    for part, state in zip(parts, states, strict=False):
        part.load_state_dict(state)

    means, values = _values(average), _values(network)
    started, progress, step, recent = time.time(), done / steps, done, []
    while progress < 1:
        pool, step, before = supply.pool(batch, device), step + 1, progress
        progress = min(max(step / steps, (time.time() - started) / (deadline - started)), 1)
        with torch.autocast(device.type, torch.bfloat16, has_fast_16_bits(device)):
            loss, hardness = task.losses(network, *pool.take(batch))
        loss.sum().backward()
        optimizer.step(task.rate * min(step / WARM_UP, 1, (1 - progress) / COOLING + 0.01))
        torch._foreach_lerp_(means, values, max(AVERAGING, 10 / (step + 9)))
        pool.rate(hardness.detach())
        recent.append(loss.detach())
        if step % SAVE_EVERY == 0 or progress == 1:
            losses, recent = torch.stack(recent).mean(0).cpu().numpy(), []
            log.info(
                "%s, %.0f%%, step %d, %d drawn: %s",
                task.name,
                100 * progress,
                step,
                drawn + supply.drawn,
                losses.round(3),
            )
            if not math.isfinite(losses.sum()):
                raise FloatingPointError(f"The {task.name}'s loss is not finite.")
            state = [step, drawn + supply.drawn, *(part.state_dict() for part in parts)]
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
        if progress == 1 or (int(progress * VALIDATIONS) > int(before * VALIDATIONS) and validation.done()):
            validation.result()
            weights = {name: each.cpu().numpy().copy() for name, each in average.state_dict().items()}
            place = {"step": step, "examples shown": step * batch, "examples drawn": drawn + supply.drawn}
            validation = validator.submit(_validate, task, corpus, weights, place, work, progress < 0.8)
    supply.close()
    validation.result()
    validator.shutdown()


def _validate(
    task: Task, corpus: Corpus, weights: dict, place: dict[str, int], work: Path, mines: bool
) -> None:
    """Add a network's figures to the record, keep it if it is the best, and perhaps look for its mistakes."""
    torch.set_num_threads(1)
    threads.count = 1
    network, record = task.network(), work / f"{task.name}.json"
    network.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    runtime = Runtime(to_onnx(network))
    figures = task.validate(runtime, corpus.split(held_out=True))
    history = json.loads(record.read_text()) if record.exists() else []
    if all(figures["score"] > earlier["score"] for earlier in history):
        record.with_suffix(".onnx").write_bytes(runtime.onnx)
    record.write_text(json.dumps([*history, place | figures], indent=1))
    log.info("%s, validation: %s", task.name, place | figures)
    if task.mine and mines:
        file = _mistakes(task, work)
        found = json.loads(file.read_text()) if file.exists() else []
        found += task.mine(Rng(place["step"]), runtime, corpus.split(held_out=False))
        file.with_suffix(".part").write_text(json.dumps(found))
        file.with_suffix(".part").replace(file)


def _mistakes(task: Task, work: Path) -> Path:
    return work / f"{task.name}.mistakes.json"


def _values(network: Network) -> list[Tensor]:
    return [each.detach() for each in (*network.parameters(), *network.buffers()) if each.is_floating_point()]
