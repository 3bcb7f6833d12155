"""Saving a run that is under way, so that it can go on after a crash."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from torch import Tensor

from gearflow.common.files import atomic
from gearflow.training.learner import Learner


@dataclass
class Progress:
    train_loss: list[float] = field(default_factory=list)
    val_score: list[float] = field(default_factory=list)
    seconds: float = 0
    best_epoch: int = 0
    best_rank: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)

    @property
    def epochs(self) -> int:
        return len(self.train_loss)


def save_checkpoint(path: Path, learner: Learner, progress: Progress) -> None:
    from safetensors.torch import save  # training without checkpoints does not need it

    moments = {"moments": learner.optimiser.moments} if learner.optimiser else {}
    groups = {"now": learner.snapshot(), "best": progress.best, "optimiser": moments}
    tensors = {f"{group}/{name}": t.cpu().contiguous() for group, held in groups.items() for name, t in held.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors, {"progress": json.dumps(asdict(replace(progress, best={})))}))


def load_checkpoint(path: Path, learner: Learner) -> Progress | None:
    """Put the learner back where it was. A missing or damaged file gives None, and the run starts again."""
    from safetensors import SafetensorError, safe_open

    groups: dict[str, dict[str, Tensor]] = {"now": {}, "best": {}, "optimiser": {}}
    try:
        with safe_open(path, "pt") as file:
            progress = Progress(**json.loads(file.metadata()["progress"]))
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/", 1)
                groups[group][name] = file.get_tensor(key).clone()
    except (FileNotFoundError, SafetensorError):
        return None
    learner.restore(groups["now"])
    if learner.optimiser:
        learner.optimiser.moments.copy_(groups["optimiser"]["moments"])
    return replace(progress, best=groups["best"])
