# %% [markdown]
# # Training a DBM: mean field and CAST
#
# **Neither half of a DBM's gradient can be computed. What stands in for each?**
#
# Cho et al., **section 3**: *mean field* for the average over the data, and persistent chains with
# *coupled adaptive simulated tempering* (CAST) for the average over the model. We test each against
# an exact answer.
#
# *Runs in about 15 seconds. Needs the 5,000 digits of `mnist5k`, and a shipped model.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots, widgets
from boltzbook.evaluation import variational_bound
from boltzbook.evaluation.exact import all_states, exact_distribution, exact_log_marginal
from boltzbook.sampling import mean_field
from boltzbook.training.objectives import Boltzmann

plots.use_style()

# %% [markdown]
# ## The data's half: mean field
#
# The posterior $p(h \mid v)$ ties the hidden units together. **Mean field** replaces it by the
# nearest distribution $Q$ that does not: under $Q$, unit $j$ of layer $l$ is an independent coin
# that is on with probability $\mu^{(l)}_j$. Any $Q$ at all gives a lower bound on the likelihood,
#
# $$\log p(v) \ge \mathbb{E}_Q[-E(v, h)] + \mathcal{H}(Q) - \log Z, \tag{4}$$
#
# where $\mathcal{H}(Q) = -\sum \big[\mu \log \mu + (1 - \mu) \log (1 - \mu)\big]$ is the entropy.
# (The paper defines $\mathcal{H}$ with the other sign, and subtracts it.) The energy is linear in
# each unit, so its mean under $Q$ is just $E(v, \mu)$. The library leaves $\log Z$ to the caller:

# %%
plots.source(variational_bound)

# %% [markdown]
# Setting the bound's derivative by one layer's $\mu$ to zero gives that layer's best value with the
# others held still. It is the Gibbs conditional, with means in place of states:
#
# $$\mu^{(l)} \leftarrow \sigma\big(c^{(l)} + U^{(l-1)\top} \mu^{(l-1)}
#   + U^{(l)} \mu^{(l+1)}\big). \tag{3}$$
#
# Here $\mu^{(0)} = v$ and $U^{(0)} = W$, and the top layer has no last term. A **sweep** updates
# the odd layers and then the even. Each update is a maximisation, so the bound cannot fall. We try
# it on a random DBM with 12 hidden units, from 8 random starts, as in the paper.

# %%
dbm = bb.DBM([6, 6, 6], seed=0, scale=(1.0, 2.5)).to(torch.float64)
v, rng = torch.tensor([[1.0, 0, 1, 1, 0, 0]]).double(), bb.Rng(seed=0)
log_z = bb.log_partition(dbm, method="exact").value
log_p = exact_log_marginal(dbm, v).item() - log_z

mu = [v.repeat(8, 1), rng.uniform(8, 6).double(), rng.uniform(8, 6).double()]
bounds = [variational_bound(dbm, mu) - log_z]
for _ in range(12):
    for l in (1, 2):
        mu[l] = dbm.conditional(mu, l)  # Eq. 3
    bounds.append(variational_bound(dbm, mu) - log_z)
bounds = torch.stack(bounds)  # (sweeps, starts)

# %%
figure, axes = plt.subplots(1, 2, figsize=(8, 3))
for ax, first in zip(axes, (0, 2), strict=True):
    lines = ax.plot(range(first, 13), bounds[first:], ".-", color=plots.COLOURS["blue"], alpha=0.5)
    exact = ax.axhline(log_p, color="black", linestyle="--")
    ax.set(xlabel="mean-field sweep", ylabel="nats", title="closer" if first else "from the start")
axes[0].legend([exact, lines[0]], ["exact log p(v)", "the bound, from one start"])
plt.show()
print(f"exact log p(v) = {log_p:.4f}; the best bound = {bounds[-1].max():.4f}")
print("no sweep lowers the bound:", bool((bounds.diff(dim=0) > -1e-12).all()))
print("it stays under the exact value:", bool((bounds < log_p).all()))

# %% [markdown]
# Every start climbs, and levels off below the exact value. They do not all level off at the same
# height: this posterior has more than one mode, and mean field settles on whichever it meets.
#
# The gap that remains is no failure to converge. It is the Kullback-Leibler divergence
# $\mathrm{KL}(Q \,\|\, p(h \mid v))$, the price of pretending that the units are independent. We
# can check that by listing all 4,096 hidden states.

# %%
best = bounds[-1].argmax()
means, h = torch.cat([mu[1][best], mu[2][best]]), all_states(12)
log_q = torch.where(h, means, 1 - means).log().sum(1)
log_posterior = (-dbm.energy([v.repeat(len(h), 1), *h.double().split(6, dim=1)])).log_softmax(0)
print(f"KL divergence = {log_q.exp() @ (log_q - log_posterior):.4f}")
print(f"the gap       = {log_p - bounds[-1].max():.4f}")

# %% [markdown]
# The paper allows at most 30 sweeps. Is that enough at full size? The library's `mean_field` runs
# Eq. 3 at any depth. Here it is on 50 digits, with the shipped DBM.

# %%
shipped, digits = bb.pretrained("mnist-dbm"), bb.load_dataset("mnist5k", binarize="threshold")
bound = {}
for sweeps in (1, 2, 5, 10, 30, 100):
    mu = mean_field(shipped, digits.valid[::10], sweeps, tolerance=0, rng=bb.Rng(seed=0))
    bound[sweeps] = variational_bound(shipped, mu).mean()
for sweeps in (1, 2, 5, 10, 30):
    print(f"sweep {sweeps:2}: ≈ {bound[100] - bound[sweeps]:6.3f} nats short of sweep 100")
print("30 sweeps come within half a nat:", bool(bound[100] - bound[30] < 0.5))

# %% [markdown]
# The first few sweeps do nearly all the work. In JupyterLab, step through them for one digit and
# watch the layers settle.

# %% tags=["nbval-ignore-output"]
widgets.mean_field_steps("mnist-dbm")

# %% [markdown]
# ## The model's half: tempering
#
# Persistent Gibbs chains [get stuck in one mode](../1_foundations/02_gibbs_and_pcd.ipynb). The
# remedy is heat. Multiply the energy by an **inverse temperature** $\beta \le 1$:
#
# $$p_\beta(v, h) = e^{-\beta E(v, h)} / Z_\beta. \tag{A}$$
#
# The smaller $\beta$, the flatter the landscape. Our test case has 8 visible and 8 hidden units,
# all of which like to agree. Its two modes are *all off* and, a little likelier, *all on*.

# %%
W, V = torch.full((8, 8), 1.75), all_states(8)
b, c = 0.1 - W.sum(1) / 2, -W.sum(0) / 2
two_modes = bb.RBM.from_arrays([W], [b, c])

valley = {}
for beta in (1.0, 0.9, 0.3):
    p = exact_distribution(bb.RBM.from_arrays([beta * W], [beta * b, beta * c]))
    by_count = V.sum(1).bincount(weights=p)
    plt.semilogy(by_count, "o-", label=f"β = {beta}")
    valley[beta] = by_count[4]
plt.gca().set(xlabel="visible units that are on", ylabel="exact probability")
plt.legend()
plt.show()
print("probability of the valley:", ", ".join(f"{p:.1e} at β = {x}" for x, p in valley.items()))

# %% [markdown]
# A chain must pass through the valley to change modes. At $\beta = 0.3$ that is easy, but such a
# chain samples the wrong distribution. **CAST** (Salakhutdinov, 2010) gets both by keeping two
# sets of chains:
#
# - **Slow** chains stay at $\beta = 1$, and supply the gradient.
# - **Fast** chains wander along a ladder of levels $\beta_k$. After each sweep, a chain in state
#   $x$ proposes a neighbouring level $k'$, and goes there with probability
#
# $$\min\Big(1, \exp\big[-(\beta_{k'} - \beta_k)\, E(x) + g_k - g_{k'}\big]\Big). \tag{B}$$
#
# - The penalty $g_k$ grows by $\log(1 + \gamma n_k)$ when $n_k$ chains are at level $k$, which
#   drives them on to other levels. This is the *adaptive* part; $\gamma$ sets its strength.
# - Every so often (the **lag**), fast chains that are back at $\beta = 1$ trade places with slow
#   ones. This is the *coupling*.
#
# The paper uses 21 levels from 1 down to 0.9. It gives no $\gamma$, lag or number of chains, so
# those are our choices. We start every chain in the *all off* mode.

# %%
cast = dict(steps=1, chains=128, temperatures=21, gamma=10.0, lag=5)
samplers = {
    "Gibbs": bb.PCD(steps=1, chains=128),
    "CAST to β = 0.9": bb.CAST(hottest=0.9, **cast),
    "CAST to β = 0.3": bb.CAST(hottest=0.3, **cast),
}
all_off, crossed = [torch.zeros(128, 8, dtype=torch.bool)] * 2, {}
for name, sampler in samplers.items():
    rng = bb.Rng(seed=0)
    slow = torch.stack([sampler(two_modes, all_off, rng).states[0] for _ in range(5000)])
    crossed[name] = (slow.sum(2) > 4).float().mean(1)

# %%
truth = exact_distribution(two_modes)[V.sum(1) > 4].sum()
for (name, share), width in zip(crossed.items(), (5, 2, 1), strict=True):
    plt.plot(share, label=name, linewidth=width)
plt.axhline(truth, color="black", linestyle="--", label="exact")
plt.gca().set(xlabel="sweep", ylabel='share of slow chains in the "on" mode', ylim=(-0.03, 0.85))
plt.gcf().legend(ncols=4, loc="outside upper center")
plt.show()
print(f"exact share: {truth:.3f}")
for name, share in crossed.items():
    late = share[-1000:].mean()
    print(f"{name:15} ≈ {late:.3f}:", "stuck" if late < 0.15 else "crosses")

# %% [markdown]
# Gibbs sampling stays where it began, and would tell the learner that the likelier mode does not
# exist. With a ladder down to 0.3, the slow chains cross and approach the right share.
#
# **The paper's range does not help on this model.** A tenth off the energy makes the valley 17
# times likelier, and it is still out of reach. That need not make the range a poor choice for a
# DBM: its energies are far larger, so a tenth counts for more, and its levels must lie close
# together for Eq. B to accept a move. But a narrow ladder is a modest aid, and no cure.
#
# In JupyterLab, watch fast chains walk the ladder of a model of digits, and vary how hot it goes.

# %% tags=["nbval-ignore-output"]
widgets.cast_walk("mnist-dbm")

# %% [markdown]
# ## Both halves together
#
# One update runs mean field on a batch, advances the chains, and steps along the difference of
# their statistics. This is the whole of it in the library, for an RBM or a DBM:

# %%
plots.source(Boltzmann.__call__)

# %% [markdown]
# It climbs the bound, not the likelihood itself, much as the EM algorithm does. On the bars and
# stripes we can watch both.

# %%
three = all_states(3).float()
bars = torch.cat([three.repeat(1, 3), three.repeat_interleave(3, dim=1)]).unique(dim=0)


def judge(model):
    log_z = bb.log_partition(model, method="exact").value
    bound = variational_bound(model, mean_field(model, bars)).mean() - log_z
    return {"exact": exact_log_marginal(model, bars).mean() - log_z, "bound": bound}


settings = dict(updates=1500, batch_size=56, seed=0, gradient="plain", weight_decay=0)
settings |= dict(optimiser="adam", rate=0.02, schedule="linear", mean_field_start="random")
settings |= dict(mean_field_sweeps=10, sampler=bb.CAST(2, chains=56, temperatures=21, hottest=0.9))
model = bb.DBM([9, 8, 4], seed=0, scale=0.5)
bb.fit(model, bars.repeat(4, 1), monitor=judge, progress=False, **settings)
curve = model.history[-1]["curve"]

# %%
for name, style in (("exact", "-"), ("bound", "--")):
    plt.plot([p["update"] for p in curve], [p[name] for p in curve], style, label=name)
plt.gca().set(xlabel="update", ylabel="mean log p(v), nats")
plt.legend()
plt.show()
first, last = curve[0], curve[-1]
print(f"exact: ≈ {first['exact']:.2f} to ≈ {last['exact']:.2f}; final bound ≈ {last['bound']:.2f}")
print("the likelihood rose by over a nat:", last["exact"] > first["exact"] + 1)
print("the bound stayed under it:", all(p["bound"] <= p["exact"] + 1e-4 for p in curve))

# %% [markdown]
# The road is as rough as PCD's was, and the two curves nearly coincide. Climbing the bound
# rewards a model both for fitting the data and for having a posterior that mean field can describe,
# so the bound tends to end up tight.
#
# On a toy, then, the procedure works from random weights. The paper's concern is that on real data
# it does not. The usual remedy, which closes section 3, is Salakhutdinov and Hinton's layer-wise
# pretraining; we build it in [Swapping the parts](05_swapping_parts.ipynb).
#
# ## What we found
#
# - Mean field raises a lower bound with every sweep, and stops short by a KL divergence.
# - CAST carries chains between modes that Gibbs sampling never leaves, if its ladder is hot enough.
# - Training alternates the two, and climbs the bound.
#
# **Things to try**
#
# 1. Weaken the random DBM's upper weights, with `scale=(1.0, 0.5)`. What happens to the gap?
# 2. Find the largest `hottest` at which CAST crosses. Then set `lag=50`, the library's default.
# 3. Add `bb.ParallelTempering(steps=1, chains=128, temperatures=8, hottest=0.3)` to the samplers.
#    It crosses sooner: how many chains does it run in all?
#
# Previous: [Deep Boltzmann machines](01_dbm.ipynb) ·
# Next: [RBMs and denoising autoencoders](03_rbms_and_autoencoders.ipynb)
