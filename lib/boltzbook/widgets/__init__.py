"""Models to play with in Jupyter.

Each widget is a function in lower case, which wires controls to a scene of the same name in
capitals. A scene is plain Python: `LiveChain("mnist-dbm", sweeps=100).figure()` needs no browser.
"""

from boltzbook.widgets.cast import CastWalk, cast_walk
from boltzbook.widgets.chain import LiveChain, live_chain
from boltzbook.widgets.comparison import SideBySide, side_by_side
from boltzbook.widgets.inpainting import Completion, completion
from boltzbook.widgets.posterior import MeanFieldSteps, mean_field_steps
from boltzbook.widgets.results import ResultsExplorer, results_explorer
from boltzbook.widgets.units import UnitExplorer, unit_explorer

__all__ = [
    "CastWalk",
    "Completion",
    "LiveChain",
    "MeanFieldSteps",
    "ResultsExplorer",
    "SideBySide",
    "UnitExplorer",
    "cast_walk",
    "completion",
    "live_chain",
    "mean_field_steps",
    "results_explorer",
    "side_by_side",
    "unit_explorer",
]
