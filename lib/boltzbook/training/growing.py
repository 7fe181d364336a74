"""Making a trained machine one layer deeper, without undoing what it has learnt."""

from typing import Any

from boltzbook.errors import BoltzbookError
from boltzbook.models import DBM
from boltzbook.models.connections import Layer
from boltzbook.sampling import features
from boltzbook.training.fit import visible_rows

_ROWS = 2000  # about so many give the old top layer's mean


def add_layer(model: DBM, layer: Layer, x: Any, *, scale: float = 0.02, seed: int = 0) -> DBM:
    """A copy of an RBM or a DBM with `layer` on top, ready for more training on the images `x`.

    The new weights are small and random. The biases cancel what they send on average, so the new
    units are on half of the time, and the distribution over images is nearly the old one.
    """
    if not isinstance(model, DBM):
        raise BoltzbookError(f"a layer can be added to an RBM or a DBM, not to {model}")
    old, top = model.copy(), model.depth
    rows = visible_rows(old, x)
    mean = features(old, rows[:: max(1, len(rows) // _ROWS)].contiguous())[-1].mean(0, keepdim=True)
    upper = DBM([old.connections[-1].above, layer], scale=scale, seed=seed)
    link = upper.to(old.device).to(old.dtype).connections[0]
    half = mean.new_full((1, upper.sizes[1]), 0.5)
    tensors = old.parameters() | {
        f"weights.{top}": link.weight,
        f"biases.{top}": old.bias(top) - link.down(half)[0],
        f"biases.{top + 1}": -link.up(mean)[0],
    }
    grown = DBM.assemble([*old.connections, link], tensors)
    grown.shape, grown.history = old.shape, old.history
    return grown
