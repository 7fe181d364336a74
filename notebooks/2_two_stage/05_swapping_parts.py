# %% [markdown]
# # Swapping the parts
#
# **Does it matter where the codes come from, or how stage 2 samples?**
#
# Cho et al., **section 5.3**, point out that neither stage depends on the other's insides. We swap
# each in turn, and then use the older pretraining of Salakhutdinov and Hinton as stage 1, which
# gives the paper's remaining three methods.
#
# *Runs in about 15 seconds. Needs the 5,000 digits of `mnist5k`. The models are tiny, with one seed
# and short AIS, so differences of a few nats mean nothing.*

# %%
import matplotlib.pyplot as plt
import torch
from torch.nn.functional import adaptive_avg_pool2d, pad

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation import independent_pixels
from boltzbook.training import compose, pretrain_salakhutdinov, stage_two

plots.use_style()
digits = bb.load_dataset("mnist5k", binarize="threshold")

layers = [digits.shape, 64, 36]
common = dict(updates=500, batch_size=32, seed=0, schedule="plateau", weight_decay=1e-4)
common |= dict(progress=False)
second = common | dict(optimiser="sgd", rate=0.1, gradient="enhanced", sampler=bb.PCD(1, chains=32))


def report(name, model):
    """Print and return the bound on the validation digits."""
    score = bb.log_likelihood(model, digits.valid, data=digits.train, chains=24, steps=400, seed=0)
    print(f"{name:18} bound ≈ {score.value:6.1f} nats (reverse AIS ≈ {score.reverse_value:6.1f})")
    return score.value


# %% [markdown]
# ## Any function as stage 1
#
# Stage 2 asks only for numbers from 0 to 1: a mean for each even-layer unit, for each image. So
# stage 1 is any function from a batch of images to a list of such layers. Our DBM has 36 units in
# its second hidden layer, and here are four ways to fill them. Only the first is the paper's.

# %%
dae = bb.fit(bb.DAE([784, 36], seed=0), digits.train, optimiser="adam", rate=0.01, **common)
centre = digits.train.mean(0)
directions = torch.linalg.eigh(digits.train.T.cov()).eigenvectors[:, -36:]


def autoencoder(v):
    return bb.features(dae, v)


def principal_axes(v):
    return [torch.sigmoid(4 * (v - centre) @ directions)]


def thumbnail(v):
    return [(2 * adaptive_avg_pool2d(v.view(-1, 1, 28, 28), 6)).clamp(max=1).flatten(1)]


def coin_flips(v):
    return [torch.full((len(v), 36), 0.5)]


encoders = [autoencoder, principal_axes, thumbnail, coin_flips]

# %%
shown = digits.valid[digits.valid_labels.argsort(stable=True)][7::50]
rows = {"image": pad(shown.view(-1, 28, 28), (1, 1, 1, 1))}
for f in encoders:  # enlarged from 6x6 to 30x30
    rows[f.__name__] = torch.kron(f(shown)[0].reshape(-1, 6, 6), torch.ones(5, 5))
plots.show_rows(rows, (30, 30), caption=f"Each code's 36 means, as a square.\n{digits.credit}")
plt.show()
for f in encoders:
    print(f"{f.__name__:18} spread over images ≈ {f(digits.valid)[0].std(0).mean():.2f}")

# %% [markdown]
# The last is a control that says nothing about the image. Each goes through the same stage 2. We
# score the result before any finetuning, and measure the spread of the DBM's *own* second layer.

# %%
models = {}
for f in encoders:
    models[f] = stage_two(bb.DBM(layers, seed=0, scale="fan"), digits.train, f, **second)
bounds = {f: report(f.__name__, model) for f, model in models.items()}
spread = {f: bb.features(model, digits.valid)[1].std(0).mean() for f, model in models.items()}
print("spread of the DBM's layer 2:", *(f"≈ {x:.2f}" for x in spread.values()))
floor = independent_pixels(digits.train, digits.valid)
print(f"all beat independent pixels, {floor:.1f}, by 40 nats:", min(bounds.values()) > floor + 40)
print("coin flips leave layer 2 the least lively:", min(spread, key=spread.get) is coin_flips)

# %% [markdown]
# Any informative code wakes the second layer, even a blurred thumbnail. The bounds, though, are
# all within a few nats, and the coin flips do no worse than the rest. So small a DBM gets its
# likelihood from its first layer, and a rich code is one more thing for that layer to explain.
#
# ## Any sampler in stage 2
#
# Stage 2 trains an RBM, so whatever trains an RBM will serve: CD for speed, or tempering for better
# chains. **Parallel tempering** keeps chains at every level of $\beta$ and lets neighbours swap
# states. We keep the autoencoder's codes, for which PCD gave the first line above.

# %%
samplers = {
    "CD-1": bb.CD(steps=1),
    "CAST": bb.CAST(steps=1, chains=32, temperatures=21, hottest=0.9, gamma=10.0, lag=50),
    "parallel tempering": bb.ParallelTempering(steps=1, chains=32, temperatures=4, hottest=0.9),
}
by_sampler = {"PCD": models[autoencoder]}
for name, sampler in samplers.items():
    fresh = bb.DBM(layers, seed=0, scale="fan")
    by_sampler[name] = stage_two(fresh, digits.train, dae, **second | dict(sampler=sampler))
    bounds[name] = report(name, by_sampler[name])
print("CAST is within 10 nats of PCD:", abs(bounds["CAST"] - bounds[autoencoder]) < 10)

# %% [markdown]
# All of them work, and a run this short cannot rank them. Better chains matter most in long runs,
# once the weights are large and the modes deep.
#
# ## Salakhutdinov and Hinton's pretraining
#
# The conventional method (2009; **S&H** from here on) pretrains the weights, not the posterior. It
# stacks one RBM for each pair of layers, as in a DBN. But in the finished DBM a middle layer hears
# from both sides, and in each RBM it heard from only one. So that its input keeps its size, the
# bottom RBM doubles what it sends up, and the top RBM doubles what it sends down:
#
# $$p(h^{(1)} \mid v) = \sigma\big(2\,(c' + W^\top v)\big), \qquad
#   p(h^{(1)} \mid h^{(2)}) = \sigma\big(2\,(c'' + U h^{(2)})\big). \tag{A}$$
#
# The DBM then takes the average of those two inputs, $c' + c'' + W^\top v + U h^{(2)}$. Any RBMs
# in between are trained as usual, and halved.

# %%
plots.source(compose)

# %%
layerwise = common | dict(optimiser="sgd", rate=0.05, gradient="plain", sampler=bb.CD(steps=1))
sh = pretrain_salakhutdinov(layers, digits.train, scale=0.01, **layerwise)
bounds["sh"] = report("S&H", sh)

# %% [markdown]
# ## S&H as stage 1
#
# That gives a whole DBM, and so a posterior for *every* layer, as well as weights to start from.
# Stage 2 can use it in two ways:
#
# - **RBM**: clamp the even layers to that posterior, and sum out the odd ones as before.
# - **FVBM**: clamp all the layers. With nothing hidden, the model is a *fully visible Boltzmann
#   machine*, and its positive phase needs no inference at all.
#
# The paper uses the plain gradient for both.

# %%
after_sh = second | dict(rate=0.05, gradient="plain")
sh_rbm = stage_two(sh.copy(), digits.train, lambda v: bb.features(sh, v)[1::2], **after_sh)
sh_fvbm = stage_two(sh.copy(), digits.train, lambda v: bb.features(sh, v), **after_sh)
gains = [report("S&H, RBM", sh_rbm) - bounds["sh"], report("S&H, FVBM", sh_fvbm) - bounds["sh"]]
print("stage 2 improves on S&H, in both forms:", min(gains) > 0)

# %%
family = {"S&H": sh, "S&H, RBM": sh_rbm, "S&H, FVBM": sh_fvbm, "sDAE, RBM": models[autoencoder]}
rows = {name: bb.sample(model, 14, steps=300, seed=0) for name, model in family.items()}
caption = "Before finetuning: pixel probabilities after 300 sweeps from random pixels."
plots.show_rows(rows, digits.shape, caption=caption)
plt.show()
for name, x in rows.items():
    print(f"{name:10} two samples differ in ≈ {torch.pdist(x.round(), p=1).mean():.0f} pixels")

# %% [markdown]
# All are blurred, after half a second of training. The S&H model has never had its layers trained
# together, and its chains fall into one shape. Stage 2 raises its bound, as it is meant to, and
# brings more variety. Some of that gain is simply 500 more updates; the fair contest is after
# finetuning, in [the next notebook](06_experiments.ipynb).
#
# ## What we found
#
# - Stage 1 can be any function from images to means, and stage 2 can use any sampler.
# - The codes decide what the second layer comes to represent. At this scale they do not decide the
#   likelihood.
# - Layer-wise pretraining is one more stage 1, and stage 2 improves on it.
#
# The paper also suggests a DAE in place of the RBM in stage 2. It does not try that, and nor do we.
#
# **Things to try**
#
# 1. Write an encoder of your own: soft assignments to 36 k-means centres, say.
# 2. Finetune each model with `bb.fit`. Do the differences between the codes last?
# 3. Write a sampler, by subclassing `boltzbook.sampling.Sampler` as
#    [the manual](../../docs/extending.md) describes, and pass it to `stage_two`.
#
# Previous: [The two stages](04_two_stages.ipynb) · Next: [The experiments](06_experiments.ipynb)
