# %% [markdown]
# # The experiments
#
# **What did the paper measure, what do its tables show, and how can we check them?**
#
# Cho et al., **section 6** and Tables 1 to 6. We read the paper's numbers, run its comparison in
# miniature, and point the way to the full-size runs.
#
# *Runs in about 15 seconds. Needs the paper's tables in `data/reference/`, and the 5,000 digits of
# `mnist5k`.*

# %%
import matplotlib.pyplot as plt
import pandas as pd

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation import independent_pixels
from boltzbook.files import BOOK
from boltzbook.training import pretrain_salakhutdinov, stage_two

plots.use_style()
reference = BOOK / "data" / "reference"
tables = {n: pd.read_csv(reference / f"cho_table{n}.csv") for n in range(1, 7)}
methods = [m for m in plots.METHOD_NAMES if m in set(tables[5].method)]

# %% [markdown]
# ## The protocol
#
# Table 5 lists six ways to start a DBM, all of which we have now met. Each is then finetuned.

# %%
tables[5].set_index("method").loc[methods, ["stage1", "stage2"]]

# %% [markdown]
# Each is run on four architectures and two data sets, five times over: 240 finetuned DBMs. The
# tables give medians.
#
# | | the paper's choice |
# |---|---|
# | hidden layers | **L2s** 400-100, **L2** 500-1000, **L3** 500-500-1000, **L4** 500-500-500-1000 |
# | data | MNIST digits, for 200 epochs; Caltech-101 Silhouettes, for 2,000; batches of 128 |
# | rate after $n$ updates | $\eta_0 / (1 + n / 5000)$ |
# | $\eta_0$ | 0.01 in pretraining, 0.0005 in finetuning |
# | with no pretraining | $\eta_0 = 0.001$, and twice the epochs |
# | positive phase | at most 30 mean-field sweeps, from random values |
# | negative phase | CAST with 21 levels from 0.9 to 1; 1 sweep in stage 2, 5 in finetuning |
# | score | the variational bound on test images; $\log Z$ by AIS, 20,001 temperatures, 128 runs |
#
# The paper does not say how it made MNIST's grey pixels binary, or which gradient finetuning used.
# We threshold at one half and use the plain gradient. The [paper map](../../docs/paper-map.md)
# lists every such choice.
#
# ## The paper's likelihoods
#
# Here is Table 2: MNIST after finetuning, in nats for each test image. Higher is better.


# %%
def bounds(n):
    """Table n, with a row for each architecture and a column for each method."""
    wide = tables[n].pivot(index="arch", columns="method", values="test_bound_nats")
    return wide.loc[["L2s", "L2", "L3", "L4"], [m for m in methods if m in wide]]


bounds(2)

# %% [markdown]
# And Table 4, the same for the silhouettes.

# %%
bounds(4)

# %%
figure, axes = plt.subplots(1, 2, figsize=(9, 3.3))
for ax, n, title in zip(axes, (2, 4), ("MNIST (Table 2)", "Silhouettes (Table 4)"), strict=True):
    for m, column in bounds(n).items():
        ax.plot(column, "o-", color=plots.METHOD_COLOURS[m], label=plots.METHOD_NAMES[m])
    ax.set(title=title, xlabel="architecture", ylabel="the paper's test bound, nats")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
plt.show()

both = pd.concat({"MNIST": bounds(2), "silhouettes": bounds(4)})
lead = both.drop(columns="none").sub(both["none"], axis=0).to_numpy()
print(f"pretraining beats none by {lead.min():.1f} to {lead.max():.1f} nats")
for m in ("sdae_rbm", "dbn_rbm", "sh_rbm", "sh_fvbm"):
    print(f"{plots.METHOD_NAMES[m]:10} beats S&H in {(both[m] > both.sh).sum()} of 8 rows")

# %% [markdown]
# Any pretraining is far ahead of none, and the autoencoder's codes beat S&H everywhere. The other
# two-stage methods win on MNIST, but not on all the deeper models of silhouettes. Depth itself buys
# a few nats at most, and often costs some.
#
# Tables 1 and 3 score the same models **before** finetuning.

# %%
pd.concat({"MNIST": bounds(1), "silhouettes": bounds(3)})

# %% [markdown]
# After an sDAE or a DBN, stage 2 alone already gives a good model. The S&H columns are a puzzle.
# On MNIST they are below independent pixels, which score about $-206$, and stage 2 lowers the bound
# that it is meant to raise. On the silhouettes they are far below fair coins, which score
# $784 \log \frac12 = -543$. [Our small S&H models](05_swapping_parts.ipynb) of digits show no such
# thing, but [our full-size ones do](../4_results/mnist.ipynb). Their pretraining never looks far
# from the data, and leaves a mode out there that takes nearly all the probability.
#
# ## The paper's probes
#
# Table 6 gives the accuracy of a logistic regression on each hidden layer. Here is the deepest
# model.

# %%
probes = tables[6].query("arch == 'L4' and features != 'all'")
probes = probes.pivot(index="features", columns="method", values="test_accuracy_pct")
for m in methods:
    style = dict(color=plots.METHOD_COLOURS[m], label=plots.METHOD_NAMES[m])
    plt.plot(["1", "2", "3", "4"], probes[m], "o-", **style)
plt.gca().set(xlabel="hidden layer of L4", ylabel="the paper's test accuracy, %", ylim=(0, 100))
plt.legend()
plt.show()
top = probes.loc["mu4"]
print(f"top layer: {top['none']}% without pretraining, at least {top.drop('none').min()}% with it")

# %% [markdown]
# 11.35% is the share of the commonest digit in the test set, so that layer says nothing at all. We
# [saw the same](04_two_stages.ipynb) in a model that trained for seconds.
#
# ## Reading the numbers with care
#
# Three things limit what the likelihoods can be compared with.
#
# - **Binarisation.** Thresholded MNIST is much easier than MNIST whose pixels are drawn at random
#   from their grey values. The paper sets its results beside Salakhutdinov and Hinton's $-84.62$,
#   whose code samples. The first author's own data file is thresholded.
# - **Forward AIS** [flatters](../1_foundations/03_log_z.ipynb), so a "bound" that rests on it is
#   not guaranteed to be one.
# - **The baseline** is the plain gradient at a low rate. Later work did far better than that with
#   no pretraining, by centring.
#
# Published figures show the size of the first and the last:

# %%
published = pd.read_csv(reference / "published_results.csv").query("dataset == 'mnist'")
chosen = published[published.model.str.contains("centred RBM 500 PCD-1 |centred DBM|two-stage")]
for row in chosen.itertuples():
    print(f"{row.test_loglik_nats:6.2f}  {row.variant:20}  {row.model} ({row.source})")

# %% [markdown]
# The very same RBM moves by 15 nats with the binarisation. And on thresholded digits, a centred DBM
# with no pretraining (its figure read off a plot) is ahead of every entry in Table 2. That is why
# our runs add a seventh method, the **centred control**.
#
# ## The comparison in miniature
#
# Now all seven, live. The model is 784-64-32, and each phase has 400 updates of 32 digits where the
# paper has 93,800 of 128. To learn anything so soon we use rates 5 to 100 times the paper's, and
# PCD in place of CAST. As in the paper, a model with no pretraining trains for twice as long.

# %%
digits = bb.load_dataset("mnist5k", binarize="threshold")
x, layers = digits.train, [784, 64, 32]
common = dict(updates=400, batch_size=32, seed=0, schedule="plateau", weight_decay=0)
common |= dict(progress=False)
cd = common | dict(optimiser="sgd", rate=0.1, gradient="enhanced", sampler=bb.CD(steps=1))
pcd = cd | dict(sampler=bb.PCD(steps=1, chains=32), mean_field_sweeps=10)
plain = pcd | dict(rate=0.05, gradient="plain")

sdae = bb.fit(bb.DAE([784, 32], seed=0), x, optimiser="adam", rate=0.01, **common)
dbn = bb.fit(bb.DBN([784, 32], seed=0), x, **cd)
sh = pretrain_salakhutdinov(layers, x, **plain | dict(sampler=bb.CD(steps=1)))
fresh = bb.DBM(layers, seed=0, scale="fan")

# %% [markdown]
# Those are the three first stages, and a set of random weights. Each method is now one line, and
# all go through the same finetuning.

# %%
models = {
    "none": fresh.copy(),
    "sdae_rbm": stage_two(fresh.copy(), x, sdae, **pcd),
    "dbn_rbm": stage_two(fresh.copy(), x, dbn, **pcd),
    "sh": sh.copy(),
    "sh_rbm": stage_two(sh.copy(), x, sh, **plain),
    "sh_fvbm": stage_two(sh.copy(), x, lambda v: bb.features(sh, v), **plain),
    "centred": fresh.copy(),
}
changes = {"none": dict(updates=800), "centred": dict(updates=800, gradient="centred")}
for m, model in models.items():
    bb.fit(model, x, **plain | changes.get(m, {}))

# %% [markdown]
# We score each on the 500 validation digits, and measure its top layer's
# [spread](04_two_stages.ipynb).

# %%
ais = dict(data=x, chains=24, steps=400, seed=0)
scores = {m: bb.log_likelihood(model, digits.valid, **ais) for m, model in models.items()}
spreads = {m: bb.features(model, digits.valid)[1].std(0).mean() for m, model in models.items()}

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 2.9), sharey=True)
for m, score in scores.items():
    name, colour = plots.METHOD_NAMES[m], plots.METHOD_COLOURS[m]
    left.plot([score.low, score.high], [name, name], color=colour)
    left.plot([score.value], [name], "o", color=colour)
    right.barh(name, spreads[m], color=colour)
left.set(xlabel="validation bound, nats, with AIS's interval")
left.invert_yaxis()
right.set(xlabel="spread of the top layer over images")
plt.show()
for m, score in scores.items():
    print(f"{plots.METHOD_NAMES[m]:16} bound ≈ {score.value:.1f}, spread ≈ {spreads[m]:.2f}")
floor = independent_pixels(x, digits.valid)
lead = max(scores[m].value for m in methods[1:]) - scores["none"].value
print(f"all beat independent pixels by 40 nats: {min(map(float, scores.values())) > floor + 40}")
print(f"the best pretraining leads none by ≈ {lead:+.1f} nats; by under 15: {lead < 15}")
print("each wakes the top layer more:", all(spreads[m] > spreads["none"] for m in methods[1:]))

# %% [markdown]
# **Half of the paper's picture appears.** Every kind of pretraining leaves a livelier top layer
# than none. But the bounds lie within about ten nats, with no pretraining in the thick of them,
# where Table 2 has it 32 to 65 nats behind. One seed cannot rank methods so close together.
#
# A miniature does not refute the paper, whose models are far larger and whose rates far lower. It
# does show that the gap is no law of DBMs. Settling the matter takes the real sizes.
#
# ## The real thing
#
# A **profile** is a YAML file that lists what to train. From a terminal:
#
# ```sh
# boltzbook run                                   # quick: small models of every kind
# boltzbook run --profile reduced --only 'cho-*'  # the paper's sizes and data, shorter schedules
# boltzbook run --profile paper --dry-run         # the protocol above: every job, and its cost
# ```
#
# [Running and profiles](../../docs/running.md) has the details. The results that ship with the book
# are set beside the paper's, each with the scale at which it ran, in
# [MNIST](../4_results/mnist.ipynb) and [Caltech-101 Silhouettes](../4_results/caltech101.ipynb).
# The [scorecard](../4_results/scorecard.ipynb) goes through the claims one by one.
#
# ## What we found
#
# - In the paper's tables, pretraining is worth tens of nats, and borrowing an autoencoder's
#   posterior always beats layer-wise pretraining.
# - Those figures are for the plain gradient and, very probably, thresholded digits.
# - A miniature reproduces the effect on the upper layers, and not the gap in likelihood.
#
# **Things to try**
#
# 1. Rerun the miniature with other seeds. Which differences survive?
# 2. Use the paper's finetuning rates, 0.0005 and 0.001. What happens to the model with no
#    pretraining, and is that a failure of depth or of pace?
# 3. `cho_icann2013_fig2_runs.csv`, beside the tables, has single runs from the paper's 2013
#    version. How does the spread between runs compare with the gaps in Table 4?
#
# Previous: [Swapping the parts](05_swapping_parts.ipynb) ·
# Next: [RBM, DBN and DBM](../3_drbn/01_rbm_dbn_dbm.ipynb)
