"""Deep Boltzmann machines and deep restricted Boltzmann networks, on torch.

Each name is imported when first used, so that a command starts without waiting for torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ["BoltzbookError"],
    "kernels": ["Rng"],
    "models": ["RBM", "DBM", "DBN", "DRBN", "DAE", "Conv", "save", "load", "pretrained"],
    "data.datasets": ["load_dataset"],
    "data.readers": ["read_data"],
    "sampling": ["sample", "inpaint", "features", "CD", "PCD", "CAST", "ParallelTempering"],
    "training": ["fit"],
    "evaluation": ["log_partition", "log_likelihood"],
    "sklearn": ["BoltzmannTransformer"],
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'boltzbook' has no attribute {name!r}")
    return getattr(import_module(f"boltzbook.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
