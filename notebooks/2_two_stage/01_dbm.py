# %% [markdown]
# # Deep Boltzmann machines
#
# **What changes when an RBM gets more hidden layers?**
#
# This chapter follows *A Two-stage Pretraining Algorithm for Deep Boltzmann Machines* by KyungHyun
# Cho, Tapani Raiko, Alexander Ilin and Juha Karhunen (2012), one notebook to a section. This is
# **section 2**. Numbered equations are the paper's, and lettered ones are ours. The
# [paper map](../../docs/paper-map.md) leads from each to its code.
#
# *Runs in about 10 seconds. Needs the 5,000 digits of `mnist5k`.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation.exact import all_states
from boltzbook.plots.machines import draw_machine
from boltzbook.sampling import gibbs, noise
from boltzbook.training import stage_two

plots.use_style()

# %% [markdown]
# ## The energy
#
# A deep Boltzmann machine (DBM) has visible units $v$ and $L$ hidden layers
# $h^{(1)}, \dots, h^{(L)}$, all binary. $W$ joins $v$ to the first hidden layer, and $U^{(l)}$
# joins hidden layer $l$ to the next. With biases $b$ and $c^{(l)}$,
#
# $$-E(v, h) = b^\top v + v^\top W h^{(1)} + \sum_{l=1}^{L} c^{(l)\top} h^{(l)}
#   + \sum_{l=1}^{L-1} h^{(l)\top} U^{(l)} h^{(l+1)}. \tag{1}$$
#
# As in an RBM, $p(v, h) = e^{-E(v, h)} / Z$. We put a second layer on
# [our tiny RBM](../1_foundations/01_rbm.ipynb), and list all $2^7$ states.

# %%
W = torch.tensor([[2, -1], [-3, 1], [1, 4.0]]).double()
U = torch.tensor([[1, -2], [3, 0.5]]).double()
b, c1, c2 = (torch.tensor(x).double() for x in ([0.5, -0.5, 0], [-1, 1], [-0.5, 0.25]))
v, h1, h2 = all_states(7).double().split([3, 2, 2], dim=1)


def minus_energy(W, U):
    """Eq. 1, for all 128 states."""
    return v @ b + h1 @ c1 + h2 @ c2 + (v @ W * h1).sum(1) + (h1 @ U * h2).sum(1)


joint = minus_energy(W, U).softmax(0).view(8, 4, 4)  # indexed by the states of v, h1 and h2
print(f"log Z = {minus_energy(W, U).logsumexp(0):.6f}")
print(f"log p(v=101) = {joint[0b101].sum().log():.6f}")

# %% [markdown]
# The library numbers all layers alike, with $v$ as layer 0: `weights` is $W, U^{(1)}, \dots$ and
# `biases` is $b, c^{(1)}, \dots$ It finds the same values.

# %%
dbm = bb.DBM.from_arrays([W, U], [b, c1, c2]).to(torch.float64)
assert torch.allclose(dbm.energy([v, h1, h2]), -minus_energy(W, U))
print(f"log Z = {bb.log_partition(dbm, method='exact').value:.6f}")
print(f"log p(v=101) = {bb.log_likelihood(dbm, [[1, 0, 1]], method='exact').value:.6f}")

# %% [markdown]
# ## A middle layer listens both ways
#
# In a feed-forward network a layer depends only on the one below. Here the connections have no
# direction, and a unit adds up its input from both sides:
#
# $$p\big(h^{(1)}_j = 1 \mid v, h^{(2)}\big) = \sigma\Big(c^{(1)}_j + \sum_i v_i W_{ij}
#   + \sum_k U^{(1)}_{jk} h^{(2)}_k\Big). \tag{A}$$

# %%
image, H = torch.tensor([[1.0, 0.0, 0.0]]).double(), all_states(2).double()
for top in range(4):
    by_formula = dbm.conditional({0: image, 2: H[[top]]}, 1)[0]
    by_adding_up = joint[0b100, :, top] @ H / joint[0b100, :, top].sum()
    assert torch.allclose(by_formula, by_adding_up)
    print(f"v=100, h2={top:02b}: h1's units are on with {by_formula.numpy().round(3)}")

# %% [markdown]
# One image, four readings: the top layer can change the first layer's mind about what it sees. That
# feedback is the attraction of a DBM.
#
# It has a price. We are given $v$ but not $h^{(2)}$, and so hidden units are **no longer
# independent given the image**. Compare the **posterior** $p(h \mid v)$ with what it would be if
# the two layers were independent.

# %%
posterior = joint[0b100] / joint[0b100].sum()
product = posterior.sum(1, keepdim=True) * posterior.sum(0)
figure, axes = plt.subplots(1, 2, figsize=(6.5, 2.8))
tables = {"the posterior, given v = 100": posterior, "if the layers were independent": product}
for ax, (title, table) in zip(axes, tables.items(), strict=True):
    picture = ax.imshow(table, vmin=0, vmax=posterior.max())
    ax.set_xticks(range(4), ["00", "01", "10", "11"])
    ax.set_yticks(range(4), ["00", "01", "10", "11"])
    ax.set(title=title, xlabel="state of $h^{(2)}$", ylabel="state of $h^{(1)}$")
figure.colorbar(picture, label="probability")
plt.show()
print(f"{(posterior - product).abs().sum() / 2:.1%} of the probability is in a different place")

# %% [markdown]
# The pictures differ, so no single pass of sigmoids can describe this posterior. At full size it is
# as much out of reach as $Z$.
#
# ## Odd and even layers
#
# Some of the RBM's structure survives. An odd layer touches only even ones, counting $v$ as even.
# Fold the stack like a paper fan, and it *is* an RBM, with some connections missing.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 2.8), width_ratios=(1, 2.2))
draw_machine([4, 3, 3, 3], ax=left).set_title("a DBM with three hidden layers")
draw_machine([4, 3, 3, 3], folded=True, ax=right).set_title("the same connections, folded")
plt.show()
folded = bb.RBM.from_arrays([torch.cat([W, U.T])], [torch.cat([b, c2]), c1])
print(f"our tiny DBM, folded into {folded}: log Z = {bb.log_partition(folded, 'exact').value:.6f}")

# %% [markdown]
# The folded model has the same $\log Z$. So a Gibbs sweep takes two steps at any depth, all the
# even layers and then all the odd, and either half can be summed out. What makes a DBM harder than
# an RBM is just that **the data cover only part of the folded model's bottom row**. Keep this
# picture in mind: the paper's method is to fill in the rest.
#
# ## The gradient
#
# For any parameter $\theta$, the gradient of the mean log-likelihood is again a difference:
#
# $$\nabla_\theta = \Big\langle -\frac{\partial E}{\partial \theta} \Big\rangle_\text{data}
#   - \Big\langle -\frac{\partial E}{\partial \theta} \Big\rangle_\text{model}. \tag{2}$$
#
# The first average holds $v$ at the data and draws $h$ from the posterior. The second is over the
# model's own $p(v, h)$. For a weight, $-\partial E / \partial \theta$ is the product of the two
# units that it joins.

# %%
is_image = (v == image).all(1)
p_model = joint.flatten()
p_data = p_model * is_image / p_model[is_image].sum()
by_formula = h1.T @ ((p_data - p_model)[:, None] * h2)

by_autograd = torch.autograd.functional.jacobian(
    lambda U: minus_energy(W, U).log_softmax(0)[is_image].logsumexp(0), U
)
assert torch.allclose(by_formula, by_autograd)
print("the gradient of log p(v=100) by U:", by_formula.numpy().round(4), sep="\n")

# %% [markdown]
# $U$ touches no pixel, yet it has a gradient: it learns from the difference that an image makes to
# the hidden layers.
#
# ## Feedback in a model of digits
#
# We train a small DBM on digits, by the method that this chapter is heading for. Take these lines
# on trust until [The two stages](04_two_stages.ipynb).

# %%
digits = bb.load_dataset("mnist5k", binarize="threshold")
settings = dict(batch_size=64, seed=0, schedule="plateau", weight_decay=1e-4, progress=False)
codes = bb.fit(bb.DAE([784, 100]), digits.train, updates=500, rate=0.01, **settings)
model = bb.DBM([784, 200, 100], seed=0, scale="fan")
stage_two(model, digits.train, codes, updates=1000, rate=0.1, sampler=bb.PCD(1, 64), **settings)

# %% [markdown]
# Show it a digit and note the state of $h^{(2)}$. Then throw the digit away, hold $h^{(2)}$ fixed
# (**clamp** it), and sample the other layers, starting from random pixels.

# %%
shown = digits.valid[digits.valid_labels.argsort(stable=True)][7::50]
rng = bb.Rng(seed=0)
clamp = {2: (torch.tensor(True), rng.bernoulli(bb.features(model, shown, sweeps=30)[1]))}

rows = {"shown": shown}
for name, held in {"h2 held": clamp, "held again": clamp, "h2 free": None}.items():
    rows[name] = gibbs(model, noise(model, len(shown), rng), rng, 300, clamp=held).means[0]
caption = f"Pixel probabilities after 300 sweeps from random pixels.\n{digits.credit}"
plots.show_rows(rows, digits.shape, caption=caption)
plt.show()
held, free = [(rows[name] - shown).abs().sum(1).mean() for name in ("h2 held", "h2 free")]
print(f"pixels that differ from the digit shown: ≈ {held:.0f} if h2 is held, ≈ {free:.0f} if free")
print("the second hidden layer steers the image:", bool(held < free))

# %% [markdown]
# With $h^{(2)}$ held the digit comes back in outline, although that layer touches no pixel. The
# layer between varies the details. The bottom row has no such guide.
#
# ## What we found
#
# - A DBM is one energy over many layers, and evidence flows both up and down.
# - Folded, it is an RBM whose even hidden layers sit beside the pixels, unobserved.
# - In an RBM only the model's half of the gradient was out of reach. In a DBM both halves are.
#
# **Things to try**
#
# 1. Set `U` to zero. Do the two posterior pictures agree? What becomes of $\log p(v)$?
# 2. Multiply `U` by 3. How much of the posterior does independence now misplace?
# 3. Clamp half of $h^{(2)}$, by passing a mask of units in place of `torch.tensor(True)`.
#
# Previous: [The partition function](../1_foundations/03_log_z.ipynb) ·
# Next: [Training a DBM](02_training.ipynb)
