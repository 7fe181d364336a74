"""The book's one figure style."""

import matplotlib as mpl
from cycler import cycler

#: The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#000000",
    "grey": "#808080",
}

#: The methods of Cho et al., Table 5, in the order of their tables, and our control.
METHOD_NAMES = {
    "none": "no pretraining",
    "sdae_rbm": "sDAE, RBM",
    "dbn_rbm": "DBN, RBM",
    "sh": "S&H",
    "sh_rbm": "S&H, RBM",
    "sh_fvbm": "S&H, FVBM",
    "centred": "centred control",
}
_METHOD_HUES = ("grey", "blue", "sky", "orange", "red", "purple", "green")
METHOD_COLOURS = {m: COLOURS[hue] for m, hue in zip(METHOD_NAMES, _METHOD_HUES, strict=True)}


def use_style() -> None:
    """Make this style matplotlib's default."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=list(COLOURS.values())),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 10,
            "axes.axisbelow": True,
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.figsize": (6, 3.2),
            "figure.titlesize": 11,
            "font.size": 9,
            "grid.color": "#e6e6e6",
            "image.cmap": "cividis",
            "legend.frameon": False,
        }
    )
