# %% [markdown]
# # RBM, DBN and DBM, side by side
#
# **There is more than one way to put an RBM on top of another. How do they differ?**
#
# This chapter follows *Deep Restricted Boltzmann Networks* (Hu, Gao and Ma, 2016), which proposes a
# new way. Its section 2 first reviews the two older ones. We build both from the same two RBMs, so
# small that every probability is exact. Equations carry the paper's numbers, and ours have letters.
#
# *Runs in about ten seconds. Needs no data. Builds on [the RBM](../1_foundations/01_rbm.ipynb).*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation.exact import all_states, exact_distribution
from boltzbook.plots.stacks import three_stacks

plots.use_style()

# %%
three_stacks()
plt.show()
print("connections with an energy: RBM 1 of 1, DBN 1 of 3, DBM 3 of 3")

# %% [markdown]
# This is our drawing of the paper's Figures 1 and 2. Each box is a layer of binary units. In a
# **deep belief network** (DBN) only the top two layers form an RBM, and the rest pass samples down.
# In a **deep Boltzmann machine** (DBM) all the layers share one energy.
#
# ## The RBM (section 2.1)
#
# An RBM has visible units $v$ with biases $b$, hidden units $h$ with biases $c$, and weights $W$:
#
# $$E(v, h) = -b^\top v - c^\top h - v^\top W h, \qquad
#   p(v) = \frac1Z \sum_h e^{-E(v, h)}. \tag{1, 2}$$
#
# Given one layer, the units of the other are independent. With the sigmoid $\sigma$,
#
# $$p(h = 1 \mid v) = \sigma(W^\top v + c), \qquad p(v = 1 \mid h) = \sigma(W h + b). \tag{4, 5}$$
#
# We draw two RBMs with random weights. The lower has 4 visible and 3 hidden units, and the upper
# has 3 and 2.

# %%
rng = bb.Rng(1)
W = 3 * rng.normal(4, 3)
lower = bb.RBM.from_arrays([W], [-W.sum(1) / 2, -W.sum(0) / 2])  # each unit is on half the time
upper = bb.RBM.from_arrays([2 * rng.normal(3, 2)], [rng.normal(3), rng.normal(2)])
p_rbm = exact_distribution(lower)
print(f"{len(p_rbm)} images; the lower RBM gives its likeliest {p_rbm.max():.3f}")

# %% [markdown]
# An RBM can also be read as a recipe in two steps: draw $h$ from its marginal $p(h)$, which we call
# the **prior**, and then draw $v$ by Eq. 5.
#
# $$p(v) = \sum_h p(h)\, p(v \mid h). \tag{A}$$
#
# Here $p(v \mid h)$ is a table with a row for each $h$, and the prior is the $p(v)$ of the same RBM
# turned upside down.


# %%
def transition(means):
    """For each row of `means`, the probability of every state of those independent units."""
    p = means.double()[:, None]
    return torch.where(all_states(means.shape[1]), p, 1 - p).prod(2)


def upside_down(rbm):
    return bb.RBM.from_arrays([rbm.weights[0].T], rbm.biases[::-1])


down = transition(lower.visible(all_states(3)))  # p(v | h), (8, 16)
own_prior = exact_distribution(upside_down(lower))
print("Eq. A gives the RBM's p(v):", torch.allclose(own_prior @ down, p_rbm, atol=1e-6))

# %% [markdown]
# ## The DBN swaps the prior (section 2.2)
#
# A DBN keeps the second step of that recipe, and replaces the first. The upper RBM, whose visible
# units are the lower one's hidden units $h^{(1)}$, now supplies the prior:
#
# $$p_\text{DBN}(v) = \sum_{h^{(1)}} p_\text{upper}(h^{(1)})\, p_\text{lower}(v \mid h^{(1)}).
#   \tag{B}$$


# %%
def dbn_distribution(lower, upper):
    down = transition(lower.visible(all_states(lower.sizes[1])))
    return exact_distribution(upper) @ down


p_dbn = dbn_distribution(lower, upper)
unchanged = dbn_distribution(lower, upside_down(lower))
print(
    "With the lower RBM upside down on top, nothing changes:",
    torch.allclose(unchanged, p_rbm, atol=1e-6),
)

# %% [markdown]
# So an upper RBM that is wide enough can start level with the lower one alone, and learn from
# there. That is the case for **greedy** training: train one RBM, freeze it, and train the next on
# its hidden units.
#
# Let us watch it pay off. *Bars and stripes* are the 14 images of 3x3 pixels that have plain rows
# or plain columns. We train the lower RBM by [CD-1](../1_foundations/02_gibbs_and_pcd.ipynb), which
# learns to reconstruct images well and leaves a poor prior.

# %%
V = all_states(3).float()
bars = torch.cat([V.repeat(1, 3), V.repeat_interleave(3, dim=1)]).unique(dim=0)
index = (bars @ 2.0 ** torch.arange(8, -1, -1)).long()  # each image's place among all 512
training = {"optimiser": "adam", "rate": 0.03, "weight_decay": 0, "seed": 0, "progress": False}

first = bb.fit(bb.RBM(9, 6, scale=0.3), bars, updates=1500, sampler=bb.CD(1), **training)
codes = first.hidden(bars)
second = bb.fit(bb.RBM(6, 12, scale=0.3), codes, updates=1500, sampler=bb.PCD(5, 100), **training)

alone = exact_distribution(first)[index].log().mean()
stacked = dbn_distribution(first, second)[index].log().mean()
print(f"mean log p(v): the RBM ≈ {alone:.2f} nats, the DBN ≈ {stacked:.2f}")
print("the second RBM helps:", bool(stacked > alone + 0.1))

# %% [markdown]
# The new prior goes much of the way to the best possible score, $\log \frac1{14} = -2.64$, although
# $p(v \mid h)$ is untouched. That is also the method's limit:
# the lower RBM never learns that another sits on it.
#
# ## The DBM adds the energies (section 2.3)
#
# A DBM has one energy for all its layers, with weights $W^{(1)}$ and $W^{(2)}$:
#
# $$E = -b^\top v - c^{(1)\top} h^{(1)} - c^{(2)\top} h^{(2)}
#   - v^\top W^{(1)} h^{(1)} - h^{(1)\top} W^{(2)} h^{(2)}. \tag{11}$$
#
# That is the sum of our two RBMs' energies, if $c^{(1)}$ is the sum of their two biases for the
# middle layer. This layer now listens to both of its neighbours at once:
#
# $$p(h^{(1)} = 1 \mid v, h^{(2)}) = \sigma(W^{(1)\top} v + W^{(2)} h^{(2)} + c^{(1)}). \tag{13}$$

# %%
biases = [lower.biases[0], lower.biases[1] + upper.biases[0], upper.biases[1]]
dbm = bb.DBM.from_arrays(lower.weights + upper.weights, biases)

v, h2 = torch.tensor([[1.0, 0, 1, 0]] * 4), all_states(2)
for top, middle in zip(h2.int().tolist(), dbm.conditional({0: v, 2: h2}, 1).tolist(), strict=True):
    print(f"v = 1010, h2 = {top}: p(h1 = 1) =", [round(p, 2) for p in middle])

# %% [markdown]
# The image is the same on each line, and the top layer changes what the middle one makes of it.
# This feedback lets a DBM train all its layers together. Its price is that one upward pass no
# longer gives $p(h \mid v)$: it takes [mean field](../2_two_stage/02_training.ipynb), and often
# pretraining.
#
# ## The same weights, three distributions
#
# Adding energies multiplies probabilities. So where the DBN *replaces* the lower RBM's prior by the
# upper one's, the DBM *multiplies* the two.

# %%
p_dbm = exact_distribution(dbm)
product = own_prior * exact_distribution(upper)
print(
    "the DBM's prior is the product:",
    torch.allclose(product / product.sum() @ down, p_dbm, atol=1e-6),
)

# %%
figure, ax = plt.subplots(figsize=(7, 2.8))
for shift, label, p in [(-0.27, "lower RBM", p_rbm), (0, "DBN", p_dbn), (0.27, "DBM", p_dbm)]:
    ax.bar(torch.arange(16) + shift, p, width=0.27, label=label)
ax.set_xticks(range(16), [f"{i:04b}" for i in range(16)], rotation=45)
ax.set(xlabel="image v", ylabel="p(v)")
ax.legend()
plt.show()
print(
    f"DBN and DBM differ in where they put {(p_dbn - p_dbm).abs().sum() / 2:.0%} of the probability"
)

# %% [markdown]
# Weights alone do not make a model: the rule for combining them matters as much.
#
# ## What we found
#
# | | the middle layer hears | features of an image | layers are trained |
# |---|---|---|---|
# | DBN | the layer above | one upward pass | one at a time |
# | DBM | both neighbours at once | mean field, iterated | together, often after pretraining |
#
# Hu et al. want one upward pass *and* joint training. The next notebook shows what they give up.
#
# **Things to try**
#
# 1. Set the upper RBM's weights and biases to zero. Which of the DBN and the DBM equals the lower
#    RBM, and why?
# 2. Train `first` with `bb.PCD(5, 100)` for 10,000 updates. How much is left for `second` to gain?
#
# Previous: [The experiments of Cho et al.](../2_two_stage/06_experiments.ipynb) ·
# Next: [The up-down chain](02_up_down_chain.ipynb)
