"""Choosing where a job trains, and on which path."""

from collections.abc import Iterator
from contextlib import contextmanager

from gearflow.errors import InputError
from gearflow.runs import cost
from gearflow.training.devices.gpus import Gpu, Unusable, probe, visible_gpus
from gearflow.training.devices.ledger import seat
from gearflow.workflow.jobs.trainer import Trainer
from gearflow.workflow.planning.build import Build, Job
from gearflow.workflow.planning.bundles import device_of, needs
from gearflow.workflow.planning.obstacles import note_remark


@contextmanager
def trainer_for(build: Build, job: Job) -> Iterator[Trainer]:
    """On a GPU that works, with a seat on it, or else on the CPU if the spec allows that."""
    wanted, reasons = set(map(device_of, job.runs)), []
    try:
        gpus = [] if wanted == {"cpu"} else visible_gpus()
    except Unusable as error:
        gpus, reasons = [], [f"the GPU cannot be used: {error}"]
    while gpus:
        from gearflow.workflow.jobs.gpu_trainer import GpuTrainer  # which a CPU's job need not load

        with seat(_large_enough(gpus, build, job)) as gpu:
            try:
                path = _path_on(gpu)
            except Unusable as error:
                reasons.append(f"{gpu.name} cannot be used: {error}")
                gpus.remove(gpu)
                continue
            yield GpuTrainer(build, job, gpu, path)
            return
    why = "; ".join(dict.fromkeys(reasons))
    if "cuda" in wanted:
        raise InputError(f"the spec asks for `device: cuda`, but {why or 'this job was given no GPU'}")
    if why:
        note_remark(f"Training on the CPU, since {why}")
    yield Trainer(build, job)


def _large_enough(gpus: list[Gpu], build: Build, job: Job) -> list[Gpu]:
    """By the planner's rough estimate. The exact one depends on the path, and so on the GPU."""
    memory = min(needs(job.runs, cost.size_of(job.source), build.capacity).memory, max(gpu.memory for gpu in gpus))
    return [gpu for gpu in gpus if gpu.memory >= memory]


def _path_on(gpu: Gpu) -> str:
    from gearflow.training.devices.verdict import verdict_on

    verdict = verdict_on(gpu)  # before this process takes the GPU, which may allow only one at a time
    faults = f"{'; '.join(verdict.faults)}. `gearflow doctor` checks it again."
    if not verdict.path:
        raise Unusable(faults)
    probe(gpu.device)
    if verdict.faults:
        note_remark(f"{gpu.name} takes the slower path {verdict.path}, since {faults}")
    return verdict.path
