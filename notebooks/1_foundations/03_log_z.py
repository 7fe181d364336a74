# %% [markdown]
# # The partition function
#
# **Every likelihood contains $\log Z$, a sum that nobody can do. How is it estimated, and how far
# can we trust the estimate?**
#
# Cho et al. score their models by annealed importance sampling (AIS; their section 6). We build it
# on a model whose $\log Z$ we know, and see that its errors lean one way: in the model's favour.
#
# *Runs in about 10 seconds. Needs the 5,000 digits of `mnist5k`.*

# %%
from itertools import pairwise

import matplotlib.pyplot as plt
import torch
from torch.nn.functional import softplus

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation import independent_pixels
from boltzbook.evaluation.ais import ais, schedule
from boltzbook.evaluation.exact import all_states
from boltzbook.sampling.modes import heaviest_mode

plots.use_style()

# %% [markdown]
# ## A model with a known answer
#
# Write $p^*$ for a probability that has not been divided by $Z$, so that
#
# $$\log p(v) = \log p^*(v) - \log Z. \tag{1}$$
#
# [The first notebook](01_rbm.ipynb) summed out the hidden layer. We can as well sum out the visible
# one, and list only the hidden states: $Z = \sum_h p^*(h)$. For 784 pixels and 16 hidden units that
# is a mere 65,536 terms.

# %%
digits = bb.load_dataset("mnist5k", binarize="threshold")
settings = dict(updates=1000, batch_size=64, sampler=bb.PCD(steps=1, chains=64), seed=0)
settings |= dict(optimiser="sgd", rate=0.05, schedule="linear", weight_decay=0.01)
rbm = bb.fit(bb.RBM(784, 16, seed=0), digits.train, gradient="centred", progress=False, **settings)
W, (b, c) = rbm.weights[0], rbm.biases

H = all_states(16).float()
log_p_star_h = torch.cat([h @ c + softplus(b + h @ W.T).sum(1) for h in H.split(2048)]).double()
log_z = log_p_star_h.logsumexp(0).item()
assert abs(log_z - bb.log_partition(rbm, method="exact").value) < 1e-3

print(f"log Z ≈ {log_z:.2f}")
print(f"validation digits ≈ {-rbm.free_energy(digits.valid).mean() - log_z:.1f} nats each")
print(f"with independent pixels: {independent_pixels(digits.train, digits.valid):.1f}")

# %% [markdown]
# The sum is exact; "≈" marks numbers that depend on random draws, here those of training. Sixteen
# hidden units gain over 30 nats on a model that knows only how often each pixel is on. But each
# further unit doubles the work, and the papers' models have hundreds.
#
# ## One jump
#
# Take a **base** model $p_0$ that we can both sample and normalise: independent pixels, with biases
# $b_0$. **Importance sampling** turns the ratio of the two partition functions into an average:
#
# $$\frac{Z}{Z_0} = \sum_v p_0(v)\, \frac{p^*(v)}{p_0^*(v)}
#   = \big\langle w \big\rangle_{v \sim p_0}, \qquad w = \frac{p^*(v)}{p_0^*(v)}. \tag{2}$$
#
# It is unbiased. The **effective sample size**, $(\sum w)^2 / \sum w^2$, says how many of the draws
# really count.

# %%
rng = bb.Rng(seed=0)
b0 = torch.logit((digits.train.sum(0) + 1) / (len(digits.train) + 2))
log_z0 = softplus(b0).sum().item()


def from_base(n):
    return rng.bernoulli(b0.sigmoid().expand(n, -1)).float()


def log_mean_exp(log_w):
    return log_w.logsumexp(-1) - torch.tensor(float(log_w.shape[-1])).log()


v = from_base(10_000)
log_w = -rbm.free_energy(v) - v @ b0
error, ess = log_z0 + log_mean_exp(log_w) - log_z, 1 / log_w.softmax(0).square().sum()
print(f"error in log Z ≈ {error:+.1f} nats; of 10,000 draws, ≈ {ess:.0f} count")
print("fewer than one in 20 counts:", bool(ess < 500))

# %% [markdown]
# Independent pixels almost never form a stroke, so the images that make up most of $Z$ are never
# drawn, and a few lucky draws carry the whole average.
#
# ## Many small steps
#
# **Annealed importance sampling** (Neal, 2001) bridges the gap with models in between. A number
# $\beta$, the **inverse temperature**, turns the base ($\beta = 0$) into the RBM ($\beta = 1$):
#
# $$p^*_\beta(v, h) = \exp\big((1 - \beta)\, b_0^\top v - \beta\, E(v, h)\big). \tag{3}$$
#
# Each is itself an RBM. A chain starts at the base, and at each of $K$ steps collects one small
# importance weight and then takes a Gibbs sweep at the new $\beta$:
#
# $$\log w = \sum_{k=1}^{K} \log p^*_{\beta_k}(v_{k-1}) - \log p^*_{\beta_{k-1}}(v_{k-1}). \tag{4}$$
#
# The mean of $w$ is still exactly $Z / Z_0$, however badly the chains mix.


# %%
def anneal(v, betas):
    """Eq. 4 for chains that start at the rows of v."""
    log_w = torch.zeros(len(v), dtype=torch.float64)
    for before, beta in pairwise(betas.tolist()):
        a = c + v @ W
        log_w += (beta - before) * (v @ (b - b0))
        log_w += (softplus(beta * a) - softplus(before * a)).sum(1)
        h = rng.bernoulli(torch.sigmoid(beta * a)).float()
        v = rng.bernoulli(torch.sigmoid((1 - beta) * b0 + beta * (b + h @ W.T))).float()
    return log_w


log_z0 += 16 * torch.tensor(2.0).log().item()  # at beta = 0, each hidden unit is a fair coin
error = log_z0 + log_mean_exp(anneal(from_base(100), torch.linspace(0, 1, 1001))) - log_z
print(f"100 chains, 1,000 steps: error ≈ {error:+.2f} nats; under 1: {abs(error) < 1}")

# %% [markdown]
# ## Why forward AIS flatters
#
# The estimate of $Z$ is unbiased, but we use its logarithm. A typical run misses the rare chains
# with huge weights, so $\log Z$ comes out too **low** on average. By Eq. 1, the likelihood then
# comes out too **high**. A lazier evaluation reports a better model.
#
# There is a check. Start chains at samples of the model and anneal from $\beta = 1$ back to 0. This
# **reverse** pass estimates $Z_0 / Z$, too low for the same reason, and so puts $\log Z$ too high.
# The truth is caught between them (Grosse, Ghahramani and Adams, 2015). Having listed $p(h)$, we
# can draw exact samples to start from.


# %%
def from_model(n):
    h = H[torch.searchsorted(log_p_star_h.softmax(0).cumsum(0), rng.uniform(n).double())]
    return rng.bernoulli(rbm.visible(h)).float()


lengths, runs, chains = [3, 10, 30, 100, 300], 30, 8
errors = {"forward": [], "reverse": []}
for K in lengths:
    betas = torch.linspace(0, 1, K + 1)
    up = anneal(from_base(runs * chains), betas).view(runs, chains)
    down = anneal(from_model(runs * chains), betas.flip(0)).view(runs, chains)
    errors["forward"].append(log_z0 + log_mean_exp(up) - log_z)
    errors["reverse"].append(log_z0 - log_mean_exp(down) - log_z)
errors = {name: torch.stack(rows) for name, rows in errors.items()}  # (lengths, runs)

# %%
for shift, (name, error) in zip((0.95, 1.05), errors.items(), strict=True):
    places = shift * torch.tensor(lengths)
    (line,) = plt.semilogx(places, error.mean(1), label=f"{name}: mean of {runs} runs")
    plt.plot(places, error, ".", color=line.get_color(), alpha=0.3)
plt.axhline(0, color="black", linewidth=0.8)
plt.gca().set(xlabel="annealing steps K", ylabel="estimated minus exact log Z, nats")
plt.legend()
plt.show()
forward, reverse = errors["forward"].mean(1), errors["reverse"].mean(1)
for K, low, high in zip(lengths, forward, reverse, strict=True):
    print(f"K = {K:3}: forward ≈ {low:+.2f}, reverse ≈ {high:+.2f}")
gap = reverse - forward
print("with 3 steps, forward is too low and reverse too high:", bool(forward[0] < 0 < reverse[0]))
print("with 300, the gap is under a third of that:", bool(gap[-1] < gap[0] / 3))

# %% [markdown]
# Each dot is one run of 8 chains. A single run can fall on either side, but the means close in on
# the truth from below and from above. Their gap is something that we can measure without knowing
# the answer.
#
# `bb.log_partition` runs both passes, at any depth. It calls an estimate **settled** if they agree
# within a nat, enough chains count, and few reverse chains are stranded in modes that the forward
# pass never found. Its interval covers both. A large model has no exact samples, so the reverse
# chains start at data and run Gibbs sweeps first: a diagnostic, no longer a guarantee.

# %%
z = bb.log_partition(rbm, method="ais", chains=64, steps=1000, seed=0, data=digits.train)
print(f"forward ≈ {z.value:.2f}, reverse ≈ {z.reverse_value:.2f}, exact ≈ {log_z:.2f}")
print(f"interval ≈ {z.low:.2f} to ≈ {z.high:.2f}; ≈ {z.ess:.0f} of 64 chains count")
print("within a nat of the exact value:", abs(z.value - log_z) < 1)

# %% [markdown]
# ## A mode that nobody visits
#
# Small scatter is no proof. To see why, we plant a trap: a 17th hidden unit that fires only for one
# image of random pixels. We set its bias so that this image holds $e^5$, about 150, times the
# probability of all the others together.

# %%
needle = rng.uniform(1, 784) < 0.5
w = 30 * (2 * needle.float() - 1)  # each wrong pixel costs 30 nats
bias = log_z + 5 + rbm.free_energy(needle) - (w * needle).sum()
trap = bb.RBM.from_arrays([torch.cat([W, w.T], dim=1)], [b, torch.cat([c, bias])])
truth = bb.log_partition(trap, method="exact").value

betas = schedule(1000, spacing="late")
z = ais(trap, digits.train, chains=64, betas=betas, reverse=True, rng=rng)  # the two passes alone
print(f"forward ≈ {z.value:.2f}, reverse ≈ {z.reverse_value:.2f}, exact ≈ {truth:.2f}")
print("the two passes agree within 2 nats:", abs(z.value - z.reverse_value) < 2)
print("both are over 3 nats too low:", max(z.value, z.reverse_value) < truth - 3)

# %% [markdown]
# Neither pass comes near the planted image, so both describe the model without it, and credit every
# digit with about 5 nats too many. The reverse pass sees a missed mode only so far as its chains
# start there. Exact samples nearly all would; chains from the data do not. Our trap is artificial,
# but training can leave such modes behind, for the same reason that AIS misses them: no chain went
# there to push them down. [Layer-wise pretraining does](../4_results/mnist.ipynb), at full size.
#
# So `bb.log_partition` also goes looking. Give every unit a mean $\mu$, and let $H$ be the entropy
# of independent units with those means. Whatever the means are,
#
# $$\log Z \ge -E(\mu) + H(\mu). \tag{5}$$
#
# Setting each layer in turn to its conditional means raises the right side until it rests in a
# mode. The library does so from many odd starts, such as a whole layer switched on. A mode that
# lifts Eq. 5 above the estimate is *proof* that AIS missed it, and AIS is then run from there.

# %%
mode = heaviest_mode(trap, digits.train, rng)
print("the heaviest mode found is the planted image:", (mode.means[0] > 0.5).equal(needle))
z = bb.log_partition(trap, method="ais", chains=64, steps=1000, seed=0, data=digits.train)
print(f"log Z ≈ {z.value:.2f}, of which annealing had missed ≈ {z.missed:.1f} nats")
print("within a tenth of a nat of the exact value:", abs(z.value - truth) < 0.1)

# %% [markdown]
# ## What we found
#
# - $\log Z$ is exact if one layer is small enough to list. Otherwise AIS estimates it.
# - Forward AIS tends to put $\log Z$ too low, and so a likelihood too high. Most published figures
#   for Boltzmann machines, those of Cho et al. included, come from a forward pass alone.
# - Passes that disagree show that an estimate is unreliable. Passes that agree are evidence, not
#   proof, and a search for missed modes is worth its small cost. Our results use all three.
#
# **Things to try**
#
# 1. Set `b0` to zeros, a base of fair coins. How many more steps does the same accuracy take?
# 2. Train with `optimiser="adam"`, `rate=0.01` and `weight_decay=0`. The weights grow much larger.
#    Is AIS still right?
# 3. Plant a second trap, as heavy as the first. How far off is the estimate now? Can you build a
#    mode that the search does not find?
#
# Previous: [Gibbs sampling, CD and PCD](02_gibbs_and_pcd.ipynb) ·
# Next: [Deep Boltzmann machines](../2_two_stage/01_dbm.ipynb)
