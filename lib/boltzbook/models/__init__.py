"""Parameters, energies and conditionals, and their files."""

from boltzbook.models.checkpoint import load, pretrained, pretrained_names, save
from boltzbook.models.connections import Conv
from boltzbook.models.dbm import DBM, RBM, States
from boltzbook.models.model import Model
from boltzbook.models.stacks import DAE, DBN, DRBN, Stack

__all__ = [
    "DAE",
    "DBM",
    "DBN",
    "DRBN",
    "RBM",
    "Conv",
    "Model",
    "Stack",
    "States",
    "load",
    "pretrained",
    "pretrained_names",
    "save",
]
