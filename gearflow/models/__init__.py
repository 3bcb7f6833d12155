"""The networks. `GearGNN` is the one to use in a PyTorch Geometric script of your own."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gearflow.models.geargnn import GearGNN

__all__ = ["GearGNN"]


def __getattr__(name: str) -> Any:
    # Planning a build reads `models.parts`, and must not wait for torch.
    if name == "GearGNN":
        from gearflow.models.geargnn import GearGNN

        return GearGNN
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
