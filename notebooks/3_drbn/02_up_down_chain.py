# %% [markdown]
# # The DRBN and its up-down chain
#
# **If every layer is an RBM of its own, what distribution does the whole network define?**
#
# Section 3.1 of Hu et al. defines the deep restricted Boltzmann network (DRBN) by the way that it
# is sampled. We work out exactly where that sampler ends up, and find why a DRBN has no $\log Z$.
# Equations with letters are ours.
#
# *Runs in a few seconds. Needs only the shipped model `mnist-drbn`.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation.exact import all_states, exact_distribution
from boltzbook.plots.stacks import drbn_figure
from boltzbook.sampling import gibbs, noise, sweep

plots.use_style()

# %% [markdown]
# ## A stack of separate RBMs
#
# Call the image $x^{(0)}$ and the hidden layers $x^{(1)}, \dots, x^{(L)}$. RBM number $l$ has
# $x^{(l)}$ as its visible units and $x^{(l+1)}$ as its hidden ones. It has its own energy, and
# these energies are never added up:
#
# $$E^{(l)} = -b^{(l)\top} x^{(l)} - c^{(l)\top} x^{(l+1)} - x^{(l)\top} W^{(l)} x^{(l+1)}.
#   \tag{15}$$
#
# One step of the chain samples each layer in turn on the way up, and again on the way down:
#
# $$p(x^{(l+1)} = 1 \mid x^{(l)}) = \sigma(W^{(l)\top} x^{(l)} + c^{(l)}), \tag{16}$$
#
# $$p(x^{(l)} = 1 \mid x^{(l+1)}) = \sigma(W^{(l)} x^{(l+1)} + b^{(l)}). \tag{17}$$

# %%
depth = 3
drbn_figure(depth, cycles=2)
plt.show()
print(f"one step through {depth} RBMs draws a layer {2 * depth} times")

# %% [markdown]
# This is our drawing of the paper's Figure 3. Blue arrows are Eq. 16 and red ones Eq. 17; each peak
# in (b) is one step. A middle layer hears one neighbour at a time, where a DBM's hears both. It
# also has two biases: $c^{(l-1)}$ on the way up, and $b^{(l)}$ on the way down. The shading is for
# [the next notebook](03_joint_training.ipynb).
#
# The library's `sweep` is one step of any model's chain, and its branches show how they differ.

# %%
plots.source(sweep)

# %% [markdown]
# ## The whole chain as one matrix
#
# We take a DRBN with 4, 3 and 2 units, and random parameters.

# %%
tiny, rng = bb.DRBN([4, 3, 2], seed=1, scale=2.0), bb.Rng(1)
for rbm in tiny.rbms:
    for bias in rbm.biases:
        bias += rng.normal(len(bias))
print(tiny, "has", ", ".join(tiny.parameters()))

# %% [markdown]
# Eq. 16 for RBM $l$ is a table $U_l$, with a row for each state below and a column for each state
# above. Eq. 17 is a table $D_l$ the other way round. Their product is the **transition matrix**,
# whose entry $T_{ab}$ is the probability that one step leads from image $a$ to image $b$:
#
# $$T = U_0\, U_1\, D_1\, D_0. \tag{A}$$


# %%
def transition(means):
    """For each row of `means`, the probability of every state of those independent units."""
    p = means.double()[:, None]
    return torch.where(all_states(means.shape[1]), p, 1 - p).prod(2)


def up(rbm):
    return transition(rbm.hidden(all_states(rbm.sizes[0])))


def down(rbm):
    return transition(rbm.visible(all_states(rbm.sizes[1])))


lower, upper = tiny.rbms
T = up(lower) @ up(upper) @ down(upper) @ down(lower)

# %%
labels = [f"{i:04b}" for i in range(16)]
figure, ax = plt.subplots(figsize=(4.8, 3.8))
figure.colorbar(ax.imshow(T), label="probability")
ax.set_xticks(range(16), labels, rotation=90)
ax.set_yticks(range(16), labels)
ax.set(xlabel="to image", ylabel="from image")
plt.show()
print(f"each row sums to {T.sum(1).mean():.3f}; no entry is zero: {bool(T.min() > 0)}")

# %% [markdown]
# The rows are much alike, because all that a step remembers must pass through the two top units.
#
# Any image can lead to any other, so the chain forgets its start and settles into one
# **stationary distribution** $\pi$. That is the DRBN's model of images:
#
# $$\pi\, T = \pi. \tag{B}$$
#
# Every row of a high power of $T$ is $\pi$. Real chains from noise should find it too.

# %%
pi = T.matrix_power(1000)[0]
pi /= pi.sum()
n = 100_000
images = gibbs(tiny, noise(tiny, n, rng), rng, steps=30).states[0]
found = (images.long() @ torch.tensor([8, 4, 2, 1])).bincount(minlength=16) / n

figure, ax = plt.subplots(figsize=(7, 2.8))
ax.bar(labels, pi, color=plots.COLOURS["sky"], label="stationary distribution")
ax.plot(found, "k.", label=f"states of {n:,} chains, 30 steps from noise")
ax.plot(exact_distribution(lower), "x", color=plots.COLOURS["red"], label="the lower RBM alone")
ax.set(xlabel="image", ylabel="probability")
ax.tick_params("x", rotation=45)
ax.legend()
plt.show()
errors = (found - pi).abs() / (pi * (1 - pi) / n).sqrt()
print(f"largest gap ≈ {errors.max():.1f} standard errors; under 5: {bool(errors.max() < 5)}")

# %% [markdown]
# The chains match the bars. The crosses do not, so the upper RBM has reshaped the distribution.
# With no upper RBM, a step is plain Gibbs sampling, and the DRBN is that RBM.

# %%
one_layer = (up(lower) @ down(lower)).matrix_power(1000)[0]
print(
    "a one-layer DRBN is an RBM:", torch.allclose(one_layer, exact_distribution(lower), atol=1e-3)
)

# %% [markdown]
# ## Why there is no $\log Z$
#
# Gibbs sampling draws from the conditionals of one joint distribution. Once such a chain has
# settled, each layer has one distribution, whenever we look. Let us look at the middle layer twice
# in a step: on the way up, and on the way down.

# %%
going_up = pi @ up(lower)
going_down = going_up @ up(upper) @ down(upper)

figure, ax = plt.subplots(figsize=(5.5, 2.6))
ax.bar(torch.arange(8) - 0.2, going_up, 0.4, label="on the way up")
ax.bar(torch.arange(8) + 0.2, going_down, 0.4, label="on the way down", color=plots.COLOURS["red"])
ax.set_xticks(range(8), [f"{i:03b}" for i in range(8)])
ax.set(xlabel="state of the middle layer", ylabel="probability")
ax.legend()
plt.show()
print(f"the two differ in {(going_up - going_down).abs().sum() / 2:.0%} of the probability")

# %% [markdown]
# They differ, and will for ever. Each RBM has its own idea of how the middle layer is distributed,
# and pulls it that way in turn. No joint energy has Eqs. 16 and 17 as its conditionals.
#
# The distribution $\pi$ exists all the same. But it is only known as the solution of Eq. B, which
# for digits has $2^{784}$ unknowns. [AIS](../1_foundations/03_log_z.ipynb) needs a formula for
# $\pi$ up to a constant, and there is none. That is the price of the DRBN, and the library says so.

# %%
try:
    bb.log_partition(tiny)
except bb.BoltzbookError as error:
    print(error)

# %% [markdown]
# The quarrel ends if the two RBMs agree about the middle layer. Training pushes that way, since
# both are fitted to the same states of it, but nothing enforces it.
#
# ## The chain at work
#
# Here is the same chain in a DRBN that was trained on digits.

# %%
drbn, rng = bb.pretrained("mnist-drbn"), bb.Rng(0)
states, done = noise(drbn, 12, rng), 0
film = {"start": states[0]}
for steps in (1, 3, 10, 100, 1000):
    chains = gibbs(drbn, states, rng, steps - done)
    states, done, film[f"step {steps:,}"] = chains.states, steps, chains.means[0]
caption = "Twelve chains, one a column: their starting states, then visible probabilities."
plots.show_rows(film, drbn.shape, title=str(drbn), caption=caption)
plt.show()
before, after = film["start"].float().mean(), states[0].float().mean()
print(f"pixels on: ≈ {before:.0%} at the start, ≈ {after:.0%} at the end")

# %% [markdown]
# One trip to the top and back turns noise into strokes. Later steps shape them into a digit, and
# then wander from one digit to another.
#
# ## What we found
#
# - A DRBN is a Markov chain that runs up and down through separate RBMs. Its model of the data is
#   that chain's stationary distribution.
# - It has no joint energy, and so no likelihood that we can estimate. It must be judged by its
#   samples and its features.
#
# **Things to try**
#
# 1. Make `upper` the lower RBM turned upside down, as in the last notebook. Do the distributions on
#    the way up and on the way down now agree? What is $\pi$?
# 2. The second largest of `torch.linalg.eigvals(T).abs()` is the share of its memory that the chain
#    keeps at each step. Compare it with that of `up(lower) @ down(lower)`.
#
# Previous: [RBM, DBN and DBM](01_rbm_dbn_dbm.ipynb) ·
# Next: [Joint training](03_joint_training.ipynb)
