"""One loop, three gradients, and the pretraining schemes built from them."""

from boltzbook.training.fit import default_settings, fit, fit_clamped
from boltzbook.training.gradients import gradient
from boltzbook.training.growing import add_layer
from boltzbook.training.pretraining import compose, pretrain_salakhutdinov, stage_two
from boltzbook.training.settings import Settings

__all__ = [
    "Settings",
    "add_layer",
    "compose",
    "default_settings",
    "fit",
    "fit_clamped",
    "gradient",
    "pretrain_salakhutdinov",
    "stage_two",
]
