# %% [markdown]
# # Gibbs sampling, CD and PCD
#
# **The gradient needs an average over the model's own images. How do we get it without listing
# them all?**
#
# We draw samples instead. This notebook builds the sampler, and the two ways of training with it
# that both papers take for granted (Cho et al., sections 3 and 4; Hu et al., section 2).
#
# *Runs in about 15 seconds. Needs the 5,000 digits of `mnist5k`, and a shipped model.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots, widgets
from boltzbook.evaluation.exact import all_states, exact_distribution
from boltzbook.sampling import gibbs, start

plots.use_style()

# %% [markdown]
# ## Back and forth
#
# In [the last notebook](01_rbm.ipynb), either layer of an RBM was easy to draw given the other.
# **Block Gibbs sampling** does so in turn. One round, a **sweep**, takes the visible state $v_t$ to
# the next:
#
# $$h_t \sim p(h \mid v_t), \qquad v_{t+1} \sim p(v \mid h_t). \tag{1}$$
#
# The sequence is called a **chain**. Here are 20,000 chains of our tiny RBM, all started from
# `110`, a state that it finds very unlikely.

# %%
rbm = bb.RBM.from_arrays([[[2, -1], [-3, 1], [1, 4]]], [[0.5, -0.5, 0], [-1, 1]])
rng = bb.Rng(seed=0)


def sweep(v):
    """Eq. 1, for each row of v."""
    h = rng.bernoulli(rbm.hidden(v))
    return rng.bernoulli(rbm.visible(h))


def shares(v):
    """The share of the rows that are 000, 001, ..., 111."""
    return (v.long() @ torch.tensor([4, 2, 1])).bincount(minlength=8) / len(v)


chains = [torch.tensor([[True, True, False]]).repeat(20_000, 1)]
for _ in range(20):
    chains.append(sweep(chains[-1]))

# %%
exact, names = exact_distribution(rbm), [f"{i:03b}" for i in range(8)]
figure, axes = plt.subplots(1, 4, figsize=(9, 2.4), sharey=True)
for ax, t in zip(axes, (0, 1, 2, 20), strict=True):
    ax.bar(names, shares(chains[t]), label="chains")
    ax.plot(names, exact, "k_", markersize=14, label="exact p(v)")
    ax.set(title=f"after sweep {t}" if t else "at the start", xlabel="visible state")
    ax.tick_params("x", rotation=90)
axes[0].set_ylabel("share of chains")
axes[-1].legend()
plt.show()
error = (shares(chains[-1]) - exact).abs().max()
print(f"largest error after 20 sweeps ≈ {error:.4f}; under 0.02: {error < 0.02}")

# %% [markdown]
# Within a few sweeps the chains forget their start and follow $p(v)$, and we never computed $Z$.
# The library's `gibbs` does the same for a model of any depth.

# %%
states = gibbs(rbm, start(rbm, chains[0], rng), rng, steps=20).states  # one tensor for each layer
error = (shares(states[0]) - exact).abs().max()
print(f"largest error ≈ {error:.4f}; under 0.02: {error < 0.02}")

# %% [markdown]
# ## Why it works, and when it is slow
#
# A sweep moves a chain from $v$ to $v'$ with the probability
#
# $$T(v, v') = \sum_h p(h \mid v)\, p(v' \mid h). \tag{2}$$
#
# If $v$ follows $p$, then so does $(v, h)$, and so does $v'$: as a row vector, $p\,T = p$. Any
# other start approaches $p$, and its distance shrinks in the end by a factor $\lambda$ a sweep, the
# second largest eigenvalue of $T$. So a chain forgets in about $1 / (1 - \lambda)$ sweeps. That
# forgetting is called **mixing**.

# %%
V, H = all_states(3).double(), all_states(2).double()


def transitions(model):
    """The matrix T of Eq. 2."""
    model = model.to(torch.float64)
    up = (model.input({0: V}, 1) @ H.T).softmax(1)  # p(h | v), a row for each v
    down = (model.input({1: H}, 0) @ V.T).softmax(1)  # p(v | h), a row for each h
    return up @ down


assert torch.allclose(exact @ transitions(rbm), exact)
for w in (1, 2, 4, 8):  # all weights w; the biases make all-off and all-on equally likely
    model = bb.RBM.from_arrays([torch.full((3, 2), w)], [[-w] * 3, [-1.5 * w] * 2])
    second = torch.linalg.eigvals(transitions(model)).real.sort().values[-2]
    print(f"weights of {w}: forgets in {1 / (1 - second):7,.1f} sweeps")

# %% [markdown]
# These models like two states, all off and all on. Such peaks of probability are called **modes**.
# The larger the weights, the less likely are the states between the modes, and the time to cross
# grows exponentially. Training makes weights larger, so the better a model is, the worse its chains
# tend to mix.
#
# ## Contrastive divergence
#
# The gradient is $\langle v h^\top \rangle_\text{data} - \langle v h^\top \rangle_\text{model}$,
# and we cannot wait for chains to mix at every update. **Contrastive divergence** (CD-$k$; Hinton,
# 2002) starts them at the data and stops after $k$ sweeps:
#
# $$\Delta W \propto \langle v h^\top \rangle_\text{data}
#   - \langle v h^\top \rangle_{k \text{ sweeps from the data}}. \tag{3}$$
#
# With $T$ in hand we can find its error exactly, free of sampling noise.

# %%
data = torch.zeros(8, dtype=torch.float64)
data[[0b110, 0b011]] = 0.5  # the data, as a distribution over the 8 states


def statistics(p):
    """The mean of v h' when v follows p."""
    return V.T @ (p[:, None] * rbm.to(torch.float64).hidden(V))


true = statistics(data) - statistics(exact)
for k in (1, 2, 5, 10):
    cd = statistics(data) - statistics(data @ transitions(rbm).matrix_power(k))
    print(f"CD-{k:<2} is off by {(cd - true).norm() / true.norm():6.2%} of the gradient's length")

# %% [markdown]
# CD is biased, and the bias fades as fast as the chain mixes. In a large model a few sweeps never
# leave the data's neighbourhood, so a false mode far from the data is never seen and never removed.
#
# ## Persistent chains
#
# One update changes the model very little, so chains that suited the old model nearly suit the new
# one. **Persistent contrastive divergence** (PCD; Tieleman, 2008) therefore never restarts them.
# Cho et al. call it the stochastic approximation procedure, and Hu et al. call the chains
# particles. The two samplers differ only in where the chains begin:

# %%
plots.source(bb.CD.__call__, bb.PCD.__call__)

# %% [markdown]
# We train on the bars and stripes again, where the exact likelihood can judge. We also follow the
# **reconstruction error**: the squared distance from an image to its trip up to $h$ and back. It is
# cheap at any size, and so it is what people usually watch.

# %%
bars = torch.cat([V.repeat(1, 3), V.repeat_interleave(3, dim=1)]).unique(dim=0)
samplers = {"CD-1": bb.CD(steps=1), "CD-10": bb.CD(steps=10), "PCD-1": bb.PCD(steps=1, chains=112)}
settings = dict(seed=0, gradient="plain", schedule="linear", weight_decay=0, progress=False)
settings |= dict(optimiser="adam", rate=0.02, updates=2000, batch_size=112)


def judge(model):
    return {"log_p": bb.log_likelihood(model, bars, method="exact").value}


curves = {}
for name, sampler in samplers.items():
    model = bb.RBM(9, 8, seed=0, scale=0.1)
    bb.fit(model, bars.repeat(8, 1), sampler=sampler, monitor=judge, **settings)
    curves[name] = model.history[-1]["curve"]

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 2.9))
for name, curve in curves.items():
    updates = [point["update"] for point in curve]
    left.plot(updates, [point["log_p"] for point in curve], label=name)
    right.semilogy(updates, [point["reconstruction_error"] for point in curve])
left.axhline(-torch.tensor(14.0).log(), color="black", linestyle="--", label="the best possible")
left.set(xlabel="update", ylabel="exact mean log p(v), nats")
right.set(xlabel="update", ylabel="reconstruction error")
figure.legend(loc="outside upper center", ncols=4)
plt.show()
last = {name: curve[-1] for name, curve in curves.items()}
for name, end in last.items():
    print(f"{name:5}  log p ≈ {end['log_p']:.2f}  error ≈ {end['reconstruction_error']:.5f}")
print("CD-10 beats CD-1:", last["CD-10"]["log_p"] > last["CD-1"]["log_p"])

# %% [markdown]
# CD-1 reconstructs superbly and yet stalls well short of the best likelihood, so **reconstruction
# error does not measure likelihood**. Ten sweeps close most of the gap, at ten times the sampling.
# PCD has only one sweep and takes a rough road: while the learning rate is high the model outruns
# its chains, and it catches up only as the rate falls. On this toy it does not beat CD-10.
#
# ## Digits
#
# The same contest on 4,000 handwritten digits, with 100 hidden units. The test is now to dream:
# start chains from random pixels, and see where they end up.

# %%
digits = bb.load_dataset("mnist5k", binarize="threshold")
settings |= dict(optimiser="sgd", rate=0.2, updates=1000, batch_size=64, gradient="centred")
dreams = {}
for name, sampler in {"CD-1": bb.CD(steps=1), "PCD-1": bb.PCD(steps=1, chains=64)}.items():
    model = bb.fit(bb.RBM(digits.shape, 100, seed=0), digits.train, sampler=sampler, **settings)
    dreams[name] = bb.sample(model, 30, steps=1000, seed=0)

# %%
rows = {"data": digits.valid[::34]} | dreams
caption = f"Pixel probabilities after 1,000 sweeps from random pixels.\n{digits.credit}"
plots.show_rows({name: x[:14] for name, x in rows.items()}, digits.shape, caption=caption)
plt.show()
for name, x in rows.items():
    print(f"{name:5}: two images differ in ≈ {torch.pdist(x.round(), p=1).mean():.0f} pixels")

# %% [markdown]
# After a second of training, both are crude and lack the data's variety. But CD's chains tend to
# collect in tangles and specks that are no digit at all. Those are false modes, which its short
# trips from the data never reached. PCD's chains fall into such places during training and push
# them down, so its favourites at least look like digits.
#
# (`gradient="centred"` is a better-behaved form of the same gradient. We meet it in
# [RBMs and denoising autoencoders](../2_two_stage/03_rbms_and_autoencoders.ipynb).)
#
# The shipped RBM has trained for longer. Here is what its chains do on the way.

# %%
shipped, rng = bb.pretrained("mnist-rbm"), bb.Rng(seed=0)
states, done, frames = start(shipped, rng.uniform(12, 784) < 0.5, rng), 0, {}
for t in (1, 10, 100, 1000, 1010):
    run = gibbs(shipped, states, rng, steps=t - done)
    states, done, frames[f"sweep {t:,}"] = run.states, t, run.means[0]
caption = "Pixel probabilities. Each column is one chain, started from random pixels."
plots.show_rows(frames, shipped.shape, caption=caption)
plt.show()
late = frames["sweep 1,010"]
own, other = [(late - frames["sweep 1,000"].roll(k, 0)).abs().sum(1).mean() for k in (0, 1)]
print(f"a chain moved ≈ {own:.0f} pixels in ten sweeps; two chains differ by ≈ {other:.0f}")
print("a chain remembers where it was:", bool(own < other))

# %% [markdown]
# Strokes appear early, and then change slowly: the last two rows are much alike. This is slow
# mixing at full size, and the reason to draw samples from many chains instead of one.
#
# In JupyterLab you can drive one chain yourself. Raise the temperature, and see it come unstuck.

# %% tags=["nbval-ignore-output"]
widgets.live_chain("mnist-rbm")

# %% [markdown]
# ## What we found
#
# - Gibbs sampling reaches $p(v)$ without $Z$, but crosses between modes slowly.
# - CD restarts its chains at the data, and is biased. PCD keeps them, and needs a falling rate.
# - A low reconstruction error is no sign of a good distribution. For that we need the likelihood,
#   and so $Z$ after all.
#
# **Things to try**
#
# 1. Train on the bars with `schedule="constant"`. Where does PCD end?
# 2. Give PCD 5 sweeps, or only 4 chains. Which matters more?
# 3. Start the CD-1 model's chains at real digits, with `start` and `gibbs`. How many sweeps pass
#    before they stop looking like digits?
#
# Previous: [The restricted Boltzmann machine](01_rbm.ipynb) ·
# Next: [The partition function](03_log_z.ipynb)
