"""Where states come from: Gibbs sampling, mean field and tempering."""

from boltzbook.sampling.gibbs import Chains, Clamp, gibbs, noise, start, sweep, upward
from boltzbook.sampling.inference import features, inpaint, sample
from boltzbook.sampling.mean_field import mean_field
from boltzbook.sampling.samplers import CD, PCD, Sampler
from boltzbook.sampling.tempering import CAST, ParallelTempering

__all__ = [
    "CAST",
    "CD",
    "PCD",
    "Chains",
    "Clamp",
    "ParallelTempering",
    "Sampler",
    "features",
    "gibbs",
    "inpaint",
    "mean_field",
    "noise",
    "sample",
    "start",
    "sweep",
    "upward",
]
