# %% [markdown]
# # Convolutional layers
#
# **A convolutional RBM sees only patches. What does it take to draw a whole digit?**
#
# Section 3.3 of Hu et al. puts convolutional RBMs into a DRBN, under a dense one. We check that
# such a layer is still an RBM, lay out the paper's network, and take it apart again.
#
# *Runs in about ten seconds. Needs only `mnist5k`, the shipped model `mnist-conv-drbn` and the
# published pictures.*

# %%
import matplotlib.pyplot as plt
import torch
from torch.nn.functional import conv2d, conv_transpose2d, softplus

import boltzbook as bb
from boltzbook import plots, tables
from boltzbook.evaluation.quality import sample_quality
from boltzbook.plots.page import Page
from boltzbook.plots.results import pictures
from boltzbook.tables.names import ABLATIONS

plots.use_style()
data = bb.load_dataset("mnist5k", binarize="threshold")

# %% [markdown]
# ## One filter, many places
#
# The hidden units now form $C$ **feature maps**. Unit $h^k_{ij}$, at place $(i, j)$ of map $k$, is
# joined to one patch of the image $v$ by the **filter** $W^k$, which the whole map shares. Patches
# lie $s$ pixels apart: that is the **stride**. Each map has one bias $c_k$, and the image has one,
# $b$. The paper writes the case $s = 1$.
#
# $$E(v, h) = -\sum_{k,i,j} h^k_{ij}\, \alpha^k_{ij} - b \sum_{i,j} v_{ij}, \qquad
#   \alpha^k_{ij} = c_k + \sum_{r,t} W^k_{rt}\, v_{si+r,\, sj+t}. \tag{18, 23}$$
#
# So going up is a convolution $f$, and going down is its transpose $f^\top$, in which every unit
# that is on stamps its filter onto its patch:
#
# $$p(h = 1 \mid v) = \sigma(f(v, W) + c), \qquad p(v = 1 \mid h) = \sigma(f^\top(h, W) + b).
#   \tag{19, 20}$$

# %%
rbm, rng = bb.RBM((28, 28), bb.Conv(4, 12, stride=2), seed=0, scale=0.1), bb.Rng(0)
b, c = (bias.copy_(rng.normal(len(bias))) for bias in rbm.biases)
layer, v = rbm.connections[0], data.train[:5]


def as_maps(h):
    """The library's flat rows, (N, 9 * 9 * 4), as torch's (N, 4, 9, 9)."""
    return h.float().view(-1, *layer.above).permute(0, 3, 1, 2)


alpha = conv2d(v.view(-1, 1, 28, 28), layer.filters, c, stride=2)
h = rng.bernoulli(rbm.hidden(v))
stamped = conv_transpose2d(as_maps(h), layer.filters, b, stride=2)
print("Eq. 19:", torch.allclose(as_maps(rbm.hidden(v)), alpha.sigmoid(), atol=1e-5))
print("Eq. 20:", torch.allclose(rbm.visible(h), stamped.sigmoid().flatten(1), atol=1e-5))

# %% [markdown]
# The library agrees with torch's own convolutions. The hidden units are still independent given the
# image, so the free energy keeps its form, and with it the training of the last notebook:
#
# $$F(v) = -b \sum_{i,j} v_{ij} - \sum_{k,i,j} \log\big(1 + e^{\alpha^k_{ij}}\big). \tag{22}$$
#
# In fact this *is* a dense RBM, whose weights are mostly zero and otherwise repeat. Sending up one
# pixel at a time writes that matrix out.

# %%
W = layer.up(torch.eye(784))
dense = bb.RBM.from_arrays([W], [rbm.bias(0), rbm.bias(1)])
by_formula = -b * v.sum(1) - softplus(alpha).sum((1, 2, 3))
print("Eq. 22:", torch.allclose(rbm.free_energy(v), by_formula, atol=1e-2))
print("the dense twin has the same F:", torch.allclose(dense.free_energy(v), by_formula, atol=1e-2))

# %%
caption = "The weights of every fifth unit of one map: red is positive, blue negative, white zero."
plots.show_images(W.T[::20] / W.abs().max(), columns=9, signed=True, caption=caption)
plt.show()
print(f"{W.numel():,} entries, made from {layer.weight.numel():,} weights")

# %% [markdown]
# One random filter slides over the image.
#
# A shared weight collects a gradient from each of its places, 81 here. The library divides its step
# by that number, so that one learning rate suits all layers. That is our choice, not the paper's.
#
# ## The paper's network
#
# It has 64 filters of 12x12, then 128 of 5x5, both at stride 2, and then 512 dense units.

# %%
network = bb.DRBN([(28, 28), bb.Conv(64, 12, stride=2), bb.Conv(128, 5, stride=2), 512])
for connection in network.connections:
    print(
        f"{connection.below!s:12} -> {connection.above!s:12} {connection.weight.numel():8,} weights"
    )
print(f"{sum(w.numel() for w in network.weights):,} in all")

# %% [markdown]
# The paper says about 0.6 million, which is nearer to the top layer alone.
#
# Those first filters are far larger than a classifier's. The authors report that small filters give
# scattered digits, that a stride of 1 fails, and that patches must overlap. Their explanation is
# about the way down, where each pixel adds up the stamps of all the patches that cover it.

# %%
figure, axes = plt.subplots(1, 4, figsize=(8.5, 2.2))
for ax, (size, stride) in zip(axes, [(12, 2), (12, 1), (4, 2), (14, 14)], strict=True):
    ones = torch.ones(1, 1, size, size)
    places = conv2d(torch.ones(1, 1, 28, 28), ones, stride=stride)
    cover = conv_transpose2d(torch.ones_like(places), ones, stride=stride)[0, 0]
    figure.colorbar(ax.imshow(cover, vmin=0), shrink=0.7)
    ax.set(title=f"{size}x{size}, stride {stride}", xticks=[], yticks=[])
    print(f"{size}x{size} at stride {stride}: the deepest cover is {cover.max():.0f}")
figure.supxlabel("The number of patches that cover each pixel of the image.", fontsize=9)
plt.show()

# %% [markdown]
# At stride 1, four times as many units must agree on a central pixel as in the paper's layer, on
# the left. With no overlap, on the right, nothing in this layer joins a stroke across two patches.
#
# ## Taking it apart
#
# Here is a trained convolutional DRBN. Its first filters are spots and pieces of strokes.

# %%
drbn = bb.pretrained("mnist-conv-drbn")
plots.show_filters(drbn, 20, title=str(drbn))
plt.show()
print(f"a first-layer unit sees {len(drbn.weights[0]) / 784:.0%} of the image")

# %% [markdown]
# A convolution treats every place alike, so it can say which strokes exist, but hardly where they
# belong or how many make one digit. The dense layer sees everything at once. We run the chain with
# and without the upper layers, and measure precision and recall as in the last notebook.

# %%
cut = {}
for depth, label in enumerate(["one convolution", "two convolutions", "with the dense top"], 1):
    part = bb.DRBN.assemble(drbn.connections[:depth], drbn.parameters())
    cut[label] = bb.sample(part, 60, steps=150, seed=0)
caption = "Visible probabilities of the first chains, 150 steps from noise."
plots.show_rows({label: s[:12] for label, s in cut.items()}, data.shape, caption=caption)
plt.show()
weaker = {}
for label, s in cut.items():
    score = sample_quality(s, data.valid, data.train)
    weaker[label] = min(score["precision"], score["recall"])
    print(f"{label}: precision ≈ {score['precision']:.2f}, recall ≈ {score['recall']:.2f}")
print("the whole beats one convolution:", weaker["with the dense top"] > weaker["one convolution"])

# %% [markdown]
# Compare the top row with the bottom one. This test is hard on the lower layers, which were trained
# to rely on those above them. A fairer test trains each variant from scratch, and the pipeline does
# that for each of the paper's remarks.

# %%
variants = ["conv_drbn", *ABLATIONS]
published = pictures(tables.load(), "samples", order=variants, data="mnist")
Page("convolution").figure("ablations", published)

# %% [markdown]
# Look for fragments that never join into one digit. Mind the size and length of each run;
# [the results](../4_results/mnist.ipynb) put numbers on these pictures.
#
# ## What we found
#
# - A convolutional RBM is an RBM with tied, local weights. It drops into a DRBN with no change to
#   the chain or the training.
# - Convolutions supply strokes. Something that sees the whole image must arrange them.
#
# **Things to try**
#
# 1. Lay out the paper's network for 32x32 images. Which layers gain weights?
# 2. Draw the cover for 5x5 filters at stride 2. Which pixels does no patch reach, and what decides
#    their value?
#
# Previous: [Joint training](03_joint_training.ipynb) · Next: [MNIST](05_mnist.ipynb)
