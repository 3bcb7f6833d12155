"""The GPUs of this machine, and whether they work."""

import os
import warnings
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import torch

from gearflow.training.devices.isolation import in_one_line
from gearflow.training.process import running_on

_DRIVER = Path("/proc/driver/nvidia/version")


class Unusable(Exception):
    """There is a GPU, but nothing can be trained on it."""


@dataclass(frozen=True)
class Gpu:
    device: str
    """PyTorch's name for it in this process."""
    uuid: str
    """The same in every process, whatever CUDA_VISIBLE_DEVICES says."""
    name: str
    memory: int


def visible_gpus() -> list[Gpu]:
    """The GPUs that this process may use, without taking memory on any. PyTorch applies CUDA_VISIBLE_DEVICES."""
    if "SLURM_JOB_ID" in os.environ and "CUDA_VISIBLE_DEVICES" not in os.environ:
        return []  # the node's GPUs were not given to this job
    try:
        # The count comes from NVML, which also sees cards that CUDA cannot start, as under an old driver.
        cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    except Exception as error:  # PyTorch raises several kinds, of which one is its own
        raise Unusable(in_one_line(error)) from error
    return [Gpu(f"cuda:{index}", str(card.uuid), card.name, card.total_memory) for index, card in enumerate(cards)]


def probe(device: str) -> None:
    """Raise `Unusable` unless the device can draw and multiply now, in this process.

    A card that PyTorch has no code for fails only at its first kernel. After an illegal address every kernel fails,
    and after a failed capture every draw may, until the process ends.
    """
    try:
        with warnings.catch_warnings(action="ignore"), running_on(device, threads=1):
            ones = torch.rand(8, 8, device=device).fill_(1)
            total = (ones @ ones).sum().item()
    except Exception as error:
        raise Unusable(in_one_line(error)) from error
    if total != 8**3:
        raise Unusable(f"it sums 512 ones to {total}")


def versions() -> dict[str, str | None]:
    """Of all between gearflow and the card."""
    triton = metadata.packages_distributions().get("triton")  # PyTorch's builds bring it under several names
    return {
        "torch": str(torch.__version__),
        "CUDA": torch.version.cuda,
        "triton": metadata.version(triton[0]) if triton else None,
        "driver": " ".join(_DRIVER.read_text().splitlines()[0].split()) if _DRIVER.is_file() else None,
    }


def release_memory(device: str) -> None:
    """Hand back what PyTorch keeps for later use, which includes a workspace for each stream."""
    if torch.device(device).type == "cuda":
        torch._C._cuda_clearCublasWorkspaces()
        torch.cuda.empty_cache()
