# %% [markdown]
# # RBMs and denoising autoencoders
#
# **Which simple models can give an image a useful binary code, with no DBM in sight?**
#
# Cho et al., **section 4**, name two: the RBM and the denoising autoencoder (DAE). Both are easy to
# train, and both can be stacked. They are the parts from which the next notebook builds stage 1.
#
# *Runs in about 10 seconds. Needs the 5,000 digits of `mnist5k`.*

# %%
import matplotlib.pyplot as plt
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation.probes import layer_accuracies

plots.use_style()
digits = bb.load_dataset("mnist5k", binarize="threshold")
common = dict(updates=1000, batch_size=64, seed=0, schedule="plateau", progress=False)

# %% [markdown]
# ## The RBM as an encoder
#
# With one hidden layer the posterior is exact, and takes one pass:
#
# $$p(h_j = 1 \mid v) = \sigma\Big(c_j + \sum_i v_i W_{ij}\Big). \tag{5}$$
#
# We want only these codes, not samples, so [contrastive
# divergence](../1_foundations/02_gibbs_and_pcd.ipynb) will do.
#
# The paper trains its RBMs with the **enhanced gradient** (Cho, Raiko and Ilin, 2011). The plain
# gradient compares mean products, $\langle v_i h_j \rangle$. Much of a product is explained by how
# often each unit is on, which is the biases' business. The enhanced gradient compares covariances
# instead. Equivalently, it measures each unit from an **offset** $o$:
#
# $$\Delta W_{ij} = \big\langle (v_i - o_i)(h_j - o_j) \big\rangle_\text{data}
#   - \big\langle (v_i - o_i)(h_j - o_j) \big\rangle_\text{model}. \tag{A}$$
#
# The biases get a matching correction. The library's three gradients are three choices of offset:
#
# | `gradient=` | a unit's offset |
# |---|---|
# | `"plain"` | 0 |
# | `"enhanced"` | halfway between its means on the data and on the model, in this batch |
# | `"centred"` | a running mean on the data (Melchior, Fischer and Wiskott, 2016) |
#
# Here is a test of whether it matters. White on black or black on white, digits are the same
# problem, and an RBM for one converts exactly into an RBM for the other. Does learning know that?

# %%
cd = dict(sampler=bb.CD(steps=1), optimiser="sgd", rate=0.1, weight_decay=1e-4, **common)
errors = {}
for kind in ("plain", "enhanced"):
    for ink, images in (("white", digits.train), ("black", 1 - digits.train)):
        rbm = bb.RBM(digits.shape, 64, seed=0, scale=0.01)
        bb.fit(rbm, images, gradient=kind, **cd | dict(updates=500))
        points = rbm.history[-1]["curve"]
        errors[kind, ink] = {p["update"]: p["reconstruction_error"] for p in points}

# %%
for (kind, ink), curve in errors.items():
    colour = plots.COLOURS["blue" if kind == "enhanced" else "orange"]
    style = "-" if ink == "white" else "--"
    plt.plot(list(curve), list(curve.values()), style, color=colour, label=f"{kind}, {ink} ink")
plt.gca().set(xlabel="update", ylabel="reconstruction error", ylim=(0, None))
plt.legend()
plt.show()
for kind in ("plain", "enhanced"):
    white, black = errors[kind, "white"][500], errors[kind, "black"][500]
    verdict = "alike" if abs(black / white - 1) < 0.08 else "not alike"
    print(f"{kind:8}: ≈ {white:.1f} with white ink, ≈ {black:.1f} with black: {verdict}")

# %% [markdown]
# The enhanced gradient's two curves lie together, but the plain one is slower when most pixels are
# on. Hidden units that are mostly on, or mostly off, pose the same problem to the layer above them.
# That will matter in a DBM.
#
# ## The denoising autoencoder
#
# A DAE has the same parameters and the same encoder, but it is an ordinary network trained by
# backpropagation. A corruption $\phi$ sets a random 20% of the pixels to zero. The network encodes
# what is left, decodes with the same weights, and should give back the whole image:
#
# $$h = \sigma\big(c + W^\top \phi(v)\big), \qquad \hat v = \sigma(b + W h), \qquad
#   \text{minimise } \sum_n \ell\big(\hat v^{(n)}, v^{(n)}\big). \tag{6}$$
#
# The paper writes the loss $\ell$ as a squared error. We use cross-entropy, as the first author's
# later code does for binary data. In full:

# %%
rng = bb.Rng(seed=0)
W = (0.03 * rng.normal(784, 64)).requires_grad_()
b, c = torch.zeros(784, requires_grad=True), torch.zeros(64, requires_grad=True)


def denoising_loss(v):
    h = torch.sigmoid(c + (v * (rng.uniform(*v.shape) >= 0.2)) @ W)
    return binary_cross_entropy_with_logits(b + h @ W.T, v, reduction="sum") / len(v)


before = denoising_loss(digits.valid).item()
for _ in range(300):
    batch = digits.train[rng.permutation(len(digits.train))[:64]]
    slopes = torch.autograd.grad(denoising_loss(batch), (W, b, c))
    for parameter, slope in zip((W, b, c), slopes, strict=True):
        parameter.data -= 0.1 * slope
after = denoising_loss(digits.valid).item()
print(f"validation loss: ≈ {before:.0f} to ≈ {after:.0f}; under a third: {after < before / 3}")

# %% [markdown]
# There are no chains and no $Z$. The loss can be computed and its gradient is exact, which is why
# the paper calls a DAE the easier model to train.
#
# The library's DAE adds the paper's two regularisers: it drops a tenth of the hidden units at each
# update, and pulls every unit's activity towards 0.1. The strength of that pull is our choice. We
# train one beside an RBM of the same size.

# %%
denoising = dict(masking=0.2, dropout=0.1, sparsity=0.1, sparsity_cost=0.1, weight_decay=0)
denoising |= dict(optimiser="adam", rate=0.01, **common)
layers = [digits.shape, 100, 50]
stacks = {
    "RBM": bb.fit(bb.DBN(layers, seed=0), digits.train, gradient="enhanced", **cd),
    "DAE": bb.fit(bb.DAE(layers, seed=0), digits.train, **denoising),
}

# %% [markdown]
# Each of these has a second level on top, which we come to below. A hidden unit's weights, its
# **filter**, can be drawn as an image. Here is the first level.

# %%
figure, axes = plt.subplots(1, 2, figsize=(9, 2.5))
for ax, (name, stack) in zip(axes, stacks.items(), strict=True):
    plots.show_filters(stack, 32, columns=8, title=name, ax=ax)
plt.show()
for name, stack in stacks.items():
    print(f"{name}: mean activity ≈ {bb.features(stack, digits.valid)[0].mean():.2f}")

# %% [markdown]
# Both have learnt to detect bits of strokes and their edges. The DAE's units are on less often,
# though so short a run leaves them well above the target of 0.1.
#
# Now for the DAE's own task, on digits that neither model has seen.

# %%
clean = digits.valid[digits.valid_labels.argsort(stable=True)]
rows = {"clean": clean, "20% masked": clean * (rng.uniform(*clean.shape) >= 0.2)}
for name, stack in stacks.items():
    level = stack.rbms[0]  # a DAE's level has an RBM's parameters, and so its two maps
    rows[name] = level.visible(level.hidden(rows["20% masked"]))
caption = f"Pixel probabilities after one pass up and down.\n{digits.credit}"
plots.show_rows({name: x[7::50] for name, x in rows.items()}, digits.shape, caption=caption)
plt.show()
lost = clean > rows["20% masked"]
restored = {name: (rows[name][lost] > 0.5).float().mean() for name in stacks}
for name, share in restored.items():
    print(f"the {name} restores ≈ {share:.0%} of the lost ink")
print("the DAE restores more:", bool(restored["DAE"] > restored["RBM"]))

# %% [markdown]
# Both fill in the holes, and the model that was trained to do so does it better. In exchange, it
# has no energy and no likelihood: a DAE gives codes, but it is not a model of $p(v)$ as an RBM is.
#
# ## Stacking
#
# Treat one level's codes as data, and train another level on them. Stacked RBMs make a **deep
# belief network** (DBN), and stacked DAEs an **sDAE**. Either gives the means of every layer in one
# upward pass:
#
# $$\mu^{(0)} = v, \qquad \mu^{(l)} = \sigma\big(c^{(l)} + W^{(l)\top} \mu^{(l-1)}\big). \tag{B}$$
#
# To see whether those means keep what matters about an image, we use a **probe**: a logistic
# regression that guesses the digit from one layer. The stacks never saw a label.

# %%
seen, unseen = (digits.train[::2], digits.train_labels[::2]), (digits.valid, digits.valid_labels)
for name, stack in zip(("DBN ", "sDAE"), stacks.values(), strict=True):
    accuracy = layer_accuracies(stack, seen, unseen)
    print(f"{name}: layer 1 ≈ {accuracy['mu1']:.0f}%, layer 2 ≈ {accuracy['mu2']:.0f}%;", end=" ")
    print("both over 75%:", min(accuracy.values()) > 75)

# %% [markdown]
# Guessing would score 10%. Even at the top, 50 numbers are enough to tell most digits apart.
#
# ## What we found
#
# - An RBM and a DAE share one encoder, and differ in what they are trained to do.
# - The enhanced gradient learns alike whichever state of a unit is called "on". The plain one does
#   not.
# - A stack of either gives informative means for every layer, cheaply. The paper's idea is to lend
#   those means to a DBM.
#
# **Things to try**
#
# 1. Add `"centred"` to the test of black and white ink.
# 2. Train the DAE with `masking=0`, and with `masking=0.6`. How do its filters change?
# 3. Raise `sparsity_cost` until the mean activity nears 0.1. What does the probe lose?
#
# Previous: [Training a DBM](02_training.ipynb) · Next: [The two stages](04_two_stages.ipynb)
