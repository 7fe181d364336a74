# %% [markdown]
# # The restricted Boltzmann machine
#
# **How can a network of on/off units be a probability distribution, and how does it learn?**
#
# Both papers build on the restricted Boltzmann machine (RBM): see section 4 of Cho et al. and
# section 2 of Hu et al. Here we make one so small that we can list all its states, so that every
# formula can be checked by adding up. You need to know gradient descent and the sigmoid, and
# nothing about Boltzmann machines.
#
# *Runs in a few seconds. Needs no data.*

# %%
import matplotlib.pyplot as plt
import torch
from torch.nn.functional import softplus

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation.exact import all_states, exact_distribution
from boltzbook.plots.machines import draw_machine

plots.use_style()
torch.set_default_dtype(torch.float64)

# %% [markdown]
# ## An energy for every state
#
# An RBM has two layers of units, each of which is 0 or 1. The **visible** units $v$ are the data,
# such as an image's pixels. The **hidden** units $h$ are the model's own. Every visible unit is
# joined to every hidden one. No two units of a layer are joined: that is the restriction.

# %%
draw_machine([3, 2])
plt.show()
print(f"3 visible and 2 hidden units have {2**3 * 2**2} joint states")

# %% [markdown]
# The lines have no arrows, because nothing flows from an input to an output. The weights $W$, the
# visible biases $b$ and the hidden biases $c$ instead give each joint state a score, its
# **energy**:
#
# $$E(v, h) = -v^\top W h - b^\top v - c^\top h. \tag{1}$$
#
# Low energy is good. A positive $W_{ij}$ rewards $v_i$ and $h_j$ for being on together.

# %%
W = torch.tensor([[2.0, -1.0], [-3.0, 1.0], [1.0, 4.0]])
b = torch.tensor([0.5, -0.5, 0.0])
c = torch.tensor([-1.0, 1.0])


def energy(v, h):
    """E for each row of v (down) with each row of h (across)."""
    return -v @ W @ h.T - (v @ b)[:, None] - h @ c


V, H = all_states(3).double(), all_states(2).double()  # rows 000, 001, ... and 00, 01, ...
print(f"E(v=101, h=11) = {energy(V, H)[0b101, 0b11]:.1f}")

# %% [markdown]
# Check it by eye: the first and last rows of $W$ add up to 6, $b$ gives 0.5 and $c$ gives 0.
#
# ## From energy to probability
#
# A softmax over all the states turns their energies into the **Boltzmann distribution**. Its
# denominator $Z$ is called the **partition function**:
#
# $$p(v, h) = \frac{e^{-E(v, h)}}{Z}, \qquad Z = \sum_{v, h} e^{-E(v, h)}. \tag{2}$$

# %%
log_z = (-energy(V, H)).logsumexp((0, 1))
joint = (-energy(V, H) - log_z).exp()

figure, ax = plt.subplots(figsize=(6, 2.4))
figure.colorbar(ax.imshow(joint.T), label="p(v, h)")
ax.set_xticks(range(8), [f"{i:03b}" for i in range(8)])
ax.set_yticks(range(4), [f"{j:02b}" for j in range(4)])
ax.set(xlabel="visible state v", ylabel="hidden state h")
plt.show()
print(f"log Z = {log_z:.6f}; the likeliest state has probability {joint.max():.6f}")

# %% [markdown]
# The state that we checked by eye has the lowest energy, and takes 43% of the probability.
#
# We only ever see $v$, so the model's claim about data is the **marginal**
# $p(v) = \sum_h p(v, h)$: the sum of a column in that picture. The book reports its logarithm to
# base $e$, whose unit is the **nat**.

# %%
p_v = joint.sum(1)
print(f"log p(v=101) = {p_v[0b101].log():.6f}")
print("E[v] =", [round(x, 6) for x in (p_v @ V).tolist()])

# %% [markdown]
# So the model gives `101` about half the time, and its third pixel is nearly always on.
#
# ## What the restriction buys
#
# Fix $v$. The energy is then a sum of one term for each hidden unit, so the hidden units are
# independent. The same holds the other way round. With the sigmoid $\sigma(a) = 1 / (1 + e^{-a})$,
#
# $$p(h_j = 1 \mid v) = \sigma\Big(c_j + \sum_i v_i W_{ij}\Big), \qquad
#   p(v_i = 1 \mid h) = \sigma\Big(b_i + \sum_j W_{ij} h_j\Big). \tag{3}$$

# %%
by_formula = torch.sigmoid(c + V @ W)
by_adding_up = (joint / p_v[:, None]) @ H
assert torch.allclose(by_formula, by_adding_up)
print("p(h_j = 1 | v=101) =", [round(x, 6) for x in by_formula[0b101].tolist()])

# %% [markdown]
# An ordinary sigmoid layer turns out to be exact inference in this model.
#
# Independence also lets us sum over $h$ one unit at a time. Each is off or on, and so contributes a
# factor $1 + e^{\text{its input}}$. The result is written as $p(v) = e^{-F(v)} / Z$, with the
# **free energy**
#
# $$F(v) = -b^\top v - \sum_j \log\Big(1 + e^{c_j + \sum_i v_i W_{ij}}\Big). \tag{4}$$


# %%
def free_energy(v, W, b, c):
    """F for each row of v. softplus(a) is log(1 + exp(a))."""
    return -v @ b - softplus(c + v @ W).sum(1)


print(f"log Z from 8 free energies = {(-free_energy(V, W, b, c)).logsumexp(0):.6f}")

# %% [markdown]
# That is the same $\log Z$ from 8 terms instead of 32. With 500 hidden units, Eq. 4 replaces
# $2^{500}$ terms by one matrix product. The sum over $v$ remains, and no such trick removes it too.
#
# The library's `RBM` is these same formulas, for any size.

# %%
rbm = bb.RBM.from_arrays([W], [b, c]).to(torch.float64)
assert torch.allclose(rbm.hidden(V), by_formula)
assert torch.allclose(rbm.free_energy(V), free_energy(V, W, b, c))
print("log Z        =", f"{bb.log_partition(rbm, method='exact').value:.6f}")
print("log p(v=101) =", f"{bb.log_likelihood(rbm, [[1, 0, 1]], method='exact').value:.6f}")
print("E[v] =", [round(x, 6) for x in (exact_distribution(rbm) @ V).tolist()])

# %% [markdown]
# ## Learning: data minus model
#
# To learn is to raise the mean of $\log p(v) = -F(v) - \log Z$ over the data. Each of the two terms
# has a derivative that is an average of $v_i h_j$, written $\langle v_i h_j \rangle$:
#
# $$\frac{\partial\, \overline{\log p(v)}}{\partial W_{ij}}
#   = \langle v_i h_j \rangle_\text{data} - \langle v_i h_j \rangle_\text{model}. \tag{5}$$
#
# In the first, the **positive phase**, $v$ comes from the data and $h$ from Eq. 3. It lowers the
# data's energy. In the second, the **negative phase**, both come from the model. It raises the
# energy of whatever the model now believes in. For a bias, average $v_i$ or $h_j$ alone.

# %%
data = torch.tensor([[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]])
positive = data.T @ torch.sigmoid(c + data @ W) / len(data)
negative = V.T @ joint @ H


def mean_log_p(data, everything, W, b, c):
    """The exact mean log-likelihood, given every visible state."""
    return -free_energy(data, W, b, c).mean() - (-free_energy(everything, W, b, c)).logsumexp(0)


by_autograd = torch.autograd.functional.jacobian(lambda W: mean_log_p(data, V, W, b, c), W)
assert torch.allclose(positive - negative, by_autograd)
print(positive - negative)

# %% [markdown]
# Eq. 5 agrees with backpropagation. The middle row is positive: both examples have their middle
# pixel on, and the model seldom does.
#
# ## A model that learns something
#
# *Bars and stripes* is a classic toy: the 3x3 images in which either all rows or all columns are
# of one colour each. There are 14, out of 512 possible images.

# %%
bars = torch.cat([V.repeat(1, 3), V.repeat_interleave(3, dim=1)]).unique(dim=0)
plots.show_images(bars - 1, columns=14, signed=True, caption="The data: white is on, blue off.")
plt.show()
best = -torch.tensor(float(len(bars))).log()
print(f"{len(bars)} images, so no model can beat log(1/{len(bars)}) = {best:.3f} nats")

# %% [markdown]
# Every pixel is on in half of them, so biases alone can learn nothing: the pattern lies wholly in
# how pixels go together. We give an RBM 8 hidden units and climb the exact gradient, summing over
# all 512 images at each step.

# %%
images = all_states(9).double()
parameters = [0.3 * bb.Rng(0).normal(9, 8).double(), torch.zeros(9), torch.zeros(8)]
curve = []
for _ in range(3000):
    score = mean_log_p(bars, images, *[p.requires_grad_() for p in parameters])
    steps = torch.autograd.grad(score, parameters)
    parameters = [p.detach() + 0.5 * step for p, step in zip(parameters, steps, strict=True)]
    curve.append(score.item())

# %%
plt.plot(curve, label="the RBM")
plt.axhline(best, color="black", linestyle="--", label="the best possible")
plt.gca().set(xlabel="update", ylabel="mean log p(v), nats")
plt.legend()
plt.show()
print(f"from ≈ {curve[0]:.2f} to ≈ {curve[-1]:.2f} nats")
print("within half a nat of the best possible:", bool(curve[-1] > best - 0.5))

# %% [markdown]
# It starts near $9 \log \frac12 = -6.24$, the score of nine coin flips, and closes most of the
# distance to the best possible. Which images does it now believe in?

# %%
p, order = (-free_energy(images, *parameters)).softmax(0).sort(descending=True)
caption = "The 28 likeliest images, in reading order: white is on, blue off."
plots.show_images(images[order[:28]] - 1, columns=14, signed=True, caption=caption)
plt.show()
print(f"the likeliest 14 hold ≈ {p[:14].sum():.0%} of the probability")
print("they are the data:", torch.equal(images[order[:14]].unique(dim=0), bars))

# %% [markdown]
# The top row is the data, and the little probability that is left goes first to near misses.
#
# ## What we found
#
# - An RBM scores states by an energy, and $Z$ turns the scores into probabilities.
# - Given one layer, the other's units are independent. That makes $p(h \mid v)$, $F(v)$ and the
#   positive phase cheap at any size.
# - $Z$ and the negative phase are sums over every image, and a 28x28 image has $2^{784}$ states.
#   The next two notebooks deal with one each.
#
# **Things to try**
#
# 1. Multiply `W`, `b` and `c` by 3. What happens to the picture of $p(v, h)$?
# 2. Train with 2 hidden units instead of 8. Which images does the model confuse with the data?
# 3. Start the weights at exactly zero. Use Eq. 5 to explain why nothing is learnt.
#
# Previous: [Start here](../00_start_here.ipynb) ·
# Next: [Gibbs sampling, CD and PCD](02_gibbs_and_pcd.ipynb)
