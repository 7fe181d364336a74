"""What the keys in result rows are called in print, in the order that they are shown."""

from collections.abc import Iterable

DATASETS = {"mnist": "MNIST", "caltech101": "Caltech-101 Silhouettes", "horses": "Weizmann horses"}

#: Cho et al.'s networks, with their hidden layers.
NETWORKS = {"L2s": "400-100", "L2": "500-1000", "L3": "500-500-1000", "L4": "500-500-500-1000"}

METHODS = {
    "none": "no pretraining",
    "sdae_rbm": "sDAE, RBM",
    "dbn_rbm": "DBN, RBM",
    "sh": "S&H",
    "sh_rbm": "S&H, RBM",
    "sh_fvbm": "S&H, FVBM",
    "centred": "centred control",
}
TWO_STAGE = ("sdae_rbm", "dbn_rbm", "sh_rbm", "sh_fvbm")
PRETRAINED = (*TWO_STAGE, "sh")

#: Hu et al.'s models, what we compare them with, and our ablations.
MODELS = {
    "real_images": "real images (yardstick)",
    "plain_fc": "softmax on pixels",
    "plain_mlp": "sigmoid network, from scratch",
    "rbm": "RBM",
    "drbn_2layer": "2-layer DRBN",
    "drbn_3layer": "3-layer DRBN",
    "conv_drbn": "conv DRBN",
    "shapebm": "ShapeBM",
    "conv_rbm": "lone conv RBM",
    "conv_drbn_small_filters": "conv DRBN, small filters",
    "conv_drbn_stride1": "conv DRBN, stride 1",
    "conv_drbn_no_dense": "conv DRBN, no dense top",
}
FIGURE_4 = ("rbm", "drbn_2layer", "drbn_3layer", "conv_drbn")
FIGURE_6 = ("shapebm", "drbn_2layer", "conv_drbn")
ABLATIONS = ("conv_rbm", "conv_drbn_small_filters", "conv_drbn_stride1", "conv_drbn_no_dense")

FEATURES = {f"mu{l}": f"layer {l}" for l in range(1, 10)} | {"all": "all layers"}


def name(key: object) -> str:
    """The printed name of a method, a model or a set of features; any other key is its own."""
    return (METHODS | MODELS | FEATURES).get(str(key), str(key))


def rank(key: object) -> tuple[int, str]:
    """Sorts known keys as the papers do, then numbers by size, then the rest by name."""
    known = [*NETWORKS, *METHODS, *MODELS, *FEATURES]
    return known.index(key) if key in known else len(known), str(key).rjust(40)


def in_order(keys: Iterable[str]) -> list[str]:
    """Each key once, sorted by `rank`."""
    return sorted(set(keys), key=rank)


def count(n: int, noun: str) -> str:
    """As in "1 seed" and "3 seeds"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
