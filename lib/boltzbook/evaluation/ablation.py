"""What a DBM's upper layers add: the model that is left without them."""

from torch import Tensor

from boltzbook.models import DBM, RBM
from boltzbook.sampling import features


def first_layer_alone(model: DBM, x: Tensor) -> DBM:
    """The RBM that is left when layer 2 is held at its mean over the images `x`."""
    held = features(model, x)[1].mean(0, keepdim=True)
    bias = model.connections[1].down(held, model.bias(1))[0]
    tensors = {"weights.0": model.weights[0], "biases.0": model.biases[0], "biases.1": bias}
    return RBM.assemble(model.connections[:1], tensors)
