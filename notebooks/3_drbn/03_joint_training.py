# %% [markdown]
# # Training all layers together
#
# **Can a deep stack of RBMs learn from random weights, with no pretraining?**
#
# Section 3.2 of Hu et al. says that it can. We write its update with autograd, as the authors did,
# check the library's against it, and watch a small DRBN learn digits.
#
# *Runs in about fifteen seconds. Needs only `mnist5k`. Builds on
# [PCD](../1_foundations/02_gibbs_and_pcd.ipynb).*

# %%
import matplotlib.pyplot as plt
import torch
from torch.nn.functional import softplus

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation.quality import sample_quality
from boltzbook.sampling import gibbs, noise, upward
from boltzbook.training import gradient
from boltzbook.training.objectives import Joint

plots.use_style()
data = bb.load_dataset("mnist5k", binarize="sample")

# %% [markdown]
# ## One loss for each RBM
#
# An RBM gives a state $x$ of its visible units the probability $e^{-F(x)} / Z$, where $F$ is the
# **free energy**:
#
# $$F(x) = -b^\top x - \sum_j \log\big(1 + e^{c_j + (W^\top x)_j}\big). \tag{7}$$
#
# It learns by lowering $F$ on data and raising it on **particles**: the states of chains that keep
# running from one update to the next. PCD($k$, $N$) moves $N$ particles by $k$ steps an update.
#
# A DRBN does just that for each of its RBMs. With $M$ data states $x^{(l)}$ and $N$ particle states
# $\tilde x^{(l)}$ of layer $l$, the loss of RBM $l$ is
#
# $$\text{Loss}^{(l)} = \frac1M \sum_i F^{(l)}(x_i^{(l)})
#   - \frac1N \sum_j F^{(l)}(\tilde x_j^{(l)}). \tag{24}$$


# %%
def free_energy(x, W, b, c):
    return -x @ b - softplus(c + x @ W).sum(1)


def loss(x, particles, W, b, c):
    return free_energy(x, W, b, c).mean() - free_energy(particles, W, b, c).mean()


# %% [markdown]
# What is new is where the states come from. They are the shaded boxes of
# [Figure 3](02_up_down_chain.ipynb). The data's come from one sampled pass up. The particles' come
# from the last pass down, so they have been through *every* RBM.

# %%
model, rng = bb.DRBN([784, 50, 30, 20], seed=0, scale=0.1), bb.Rng(0)
x = upward(model, rng.bernoulli(data.train[:100]), rng).states
particles = gibbs(model, noise(model, 100, rng), rng, steps=5).states  # PCD(5, 100)
print("states of each layer:", [tuple(layer.shape) for layer in particles])

# %% [markdown]
# The states are constants to the loss: no gradient flows through a sample, or from one RBM to
# another. So each derivative is the familiar $\langle x h \rangle_\text{data} - \langle x h
# \rangle_\text{particles}$, where $h$ is the layer above, and the library computes that directly.

# %%
for l, rbm in enumerate(model.rbms):
    parameters = [p.clone().requires_grad_() for p in rbm.parameters().values()]  # W, b, c
    downhill = torch.autograd.grad(
        -loss(x[l].float(), particles[l].float(), *parameters), parameters
    )
    direct = gradient(rbm, [x[l], rbm.hidden(x[l])], [particles[l], rbm.hidden(particles[l])])
    pairs = zip(downhill, (direct[name] for name in rbm.parameters()), strict=True)
    print(f"RBM {l} agrees with autograd:", all(torch.allclose(a, b, atol=1e-5) for a, b in pairs))

# %% [markdown]
# The library's whole update is those two cells.

# %%
plots.source(Joint.__call__)

# %% [markdown]
# For a lone RBM this follows the gradient of the log-likelihood. A DRBN has no likelihood, and its
# particles are not samples of any one of its RBMs, so here the rule comes with no such guarantee.
# What it does have is the right resting point: it stops when data and particles look alike to every
# RBM.
#
# ## Watching it learn
#
# The paper uses PCD(5, 100) and batches of 100, and gives no optimiser, rate or length. These
# settings are ours, and smaller so as to run in seconds. Pixels are sampled afresh from the grey
# values for each batch. As it trains, we keep copies of the model.

# %%
drbn = bb.DRBN([784, 150, 150, 150], seed=0, scale=0.01)
copies = {0: drbn.copy()}


def keep_a_copy(model):
    copies[model.history[-1]["updates"]] = model.copy()
    return {}


settings = {"optimiser": "sgd", "rate": 0.1, "schedule": "plateau", "weight_decay": 0, "seed": 0}
settings |= {"updates": 1800, "batch_size": 50, "sampler": bb.PCD(2, 50), "gradient": "plain"}
bb.fit(drbn, data.train, monitor=keep_a_copy, progress=False, **settings)

# %%
for l in range(drbn.depth):
    plt.plot(list(copies), [copy.weights[l].std() for copy in copies.values()], label=f"RBM {l}")
plt.gca().set(xlabel="update", ylabel="standard deviation of the weights")
plt.legend()
plt.show()
growth = [
    float(now.std() / then.std()) for now, then in zip(drbn.weights, copies[0].weights, strict=True)
]
print("growth:", ", ".join(f"≈ {g:.0f} times" for g in growth))
print("every layer has grown more than fivefold:", min(growth) > 5)

# %% [markdown]
# All three RBMs learn together, with no waiting for the one below to finish. The top one is the
# slowest to start: it has nothing to learn until something other than noise comes up to it.

# %%
moments = [list(copies)[i] for i in (0, 1, 4, 12, -1)]
film = {f"{n:,} updates": bb.sample(copies[n], 12, steps=200, seed=0) for n in moments}
plots.show_rows(film, data.shape, caption="Visible probabilities, 200 steps from noise.")
plt.show()
print("spread between samples:", ", ".join(f"≈ {row.std(0).mean():.2f}" for row in film.values()))

# %% [markdown]
# The untrained model draws grey. Then come blurred averages that are much alike, and at last
# separate digits.
#
# ## Do the upper layers matter?
#
# A DBM that is trained from scratch tends to leave its upper layers idle. To test ours, we cut off
# the top RBMs, and run the chain through what is left. **Recall** is the share of held-out digits
# that have a sample near them, and **precision** the share of samples that are near such a digit.

# %%
cut = {}
for depth in (1, 2, 3):
    part = bb.DRBN.assemble(drbn.connections[:depth], drbn.parameters())
    cut[f"{depth} of 3 RBMs"] = bb.sample(part, 100, steps=300, seed=0)
caption = "Visible probabilities of the first chains, 300 steps from noise."
plots.show_rows({label: s[:12] for label, s in cut.items()}, data.shape, caption=caption)
plt.show()
scores = {label: sample_quality(s, data.valid, data.train) for label, s in cut.items()}
for label, score in scores.items():
    print(f"{label}: precision ≈ {score['precision']:.2f}, recall ≈ {score['recall']:.2f}")
print(
    "the whole beats its bottom RBM:",
    scores["3 of 3 RBMs"]["recall"] > scores["1 of 3 RBMs"]["recall"] + 0.1,
)

# %% [markdown]
# The bottom RBM by itself draws no digits at all. It was never asked to: its particles always came
# down from the layers above, and it has learned to rely on them. In a DBN, by contrast, the bottom
# RBM is a finished model before the next one starts. The third RBM adds much less than the second.
#
# A precision can be high even for the top row, as an almost empty image is near to any thin digit.
# Never read one of these numbers without the other.
#
# ## What we found
#
# - Each RBM follows its own ordinary gradient. The layers are coupled only through the states that
#   they hand each other.
# - That is enough to train three layers from random weights, and the result depends on the upper
#   ones.
#
# **Things to try**
#
# 1. Start with `scale=0.1`. Do the upper RBMs wake up sooner?
# 2. Use `bb.CD(2)` as the sampler, so that particles restart from the data. What do chains from
#    noise look like then?
# 3. Add a fourth hidden layer. How many more updates does it need?
#
# Previous: [The up-down chain](02_up_down_chain.ipynb) · Next: [Convolution](04_convolution.ipynb)
