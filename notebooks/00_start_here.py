# %% [markdown]
# # Start here
#
# **What is a Boltzmann machine, and what can it do?**
#
# It is a network of on/off units that learns a probability distribution over images. With one you
# can draw new images, fill in missing pixels, and say how probable an image is. This page does all
# three with models that come with the book, and then gives you the map.
#
# Boltzbook is a companion to two papers on making such networks deep:
#
# - KyungHyun Cho, Tapani Raiko, Alexander Ilin and Juha Karhunen, *A Two-stage Pretraining
#   Algorithm for Deep Boltzmann Machines* (2012).
# - Hengyuan Hu, Lisheng Gao and Quanbin Ma, *Deep Restricted Boltzmann Networks* (2016).
#
# *Runs in about 10 seconds, with no downloads. In JupyterLab, press Shift+Enter on each cell.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation import independent_pixels

plots.use_style()
digits = bb.load_dataset("mnist5k", binarize="threshold")
models = {name.upper(): bb.pretrained(f"mnist-{name}") for name in ("rbm", "dbm", "drbn")}
for model in models.values():
    print(model)

# %% [markdown]
# The numbers are the sizes of the layers, from the 784 pixels up. A **restricted Boltzmann
# machine** (RBM) has one hidden layer. A **deep Boltzmann machine** (DBM) has several, and is the
# subject of the first paper. A **deep restricted Boltzmann network** (DRBN) is the second paper's
# way of stacking RBMs.
#
# ## Draw new digits
#
# Each model starts from random pixels and redraws its units at random, layer by layer, given their
# neighbours. One round is a *sweep*. After enough sweeps the pixels are a sample of what it has
# learnt.

# %%
real = digits.valid[digits.valid_labels.argsort(stable=True)][7::50]
rows = {name: bb.sample(model, 10, steps=1000, seed=0) for name, model in models.items()}
caption = f"Pixel probabilities after 1,000 sweeps from random pixels.\n{digits.credit}"
plots.show_rows({"real digits": real} | rows, digits.shape, caption=caption)
plt.show()
for name, samples in rows.items():
    apart = torch.cdist(samples.round(), digits.train, p=1).amin(1).mean()
    print(f"{name:4} ≈ {apart:3.0f} pixels from the nearest real digit; under 150: {apart < 150}")

# %% [markdown]
# The starting noise was over 300 pixels from any digit. The samples are not all legible, but they
# are made of pen strokes, and nobody told the models what a stroke is.
#
# ## Fill in what is missing
#
# Hold the known pixels still, and the same sampling completes the rest. No model was trained for
# this task.

# %%
known = torch.arange(784) < 392  # the top half
completed = bb.inpaint(models["DBM"], real, known, steps=200, seed=0)
rows = {"original": real, "given": torch.where(known, real, 0.5), "the DBM's guess": completed}
caption = f"Pixel probabilities after 200 sweeps from a blank lower half.\n{digits.credit}"
plots.show_rows(rows, digits.shape, caption=caption)
plt.show()
right = (completed.round() == real)[:, ~known].float().mean()
print(f"≈ {right:.0%} of the hidden pixels match; over 70%: {right > 0.7}")

# %% [markdown]
# Each guess is one possible ending, not always the original: the top of a 2 may be the top of a 3.
#
# ## Say how probable an image is
#
# The **log-likelihood** is the natural logarithm of an image's probability, in *nats*. Higher is
# better. It needs a normalising constant that can only be estimated, so the library estimates it
# from two directions and gives both. We keep the estimate short here.

# %%
z = bb.log_partition(models["RBM"], method="ais", chains=32, steps=1000, seed=0, data=digits.train)
score = bb.log_likelihood(models["RBM"], digits.valid, log_z=z)
shuffled = bb.log_likelihood(models["RBM"], digits.valid[:, bb.Rng(0).permutation(784)], log_z=z)
baseline = independent_pixels(digits.train, digits.valid)
print(f"digits, by the RBM            ≈ {score.value:.0f} (reverse ≈ {score.reverse_value:.0f})")
print(f"digits, by independent pixels = {baseline:.0f}")
print(f"shuffled pixels, by the RBM   ≈ {shuffled.value:.0f}")
print("the RBM gains over 40 nats on independent pixels:", score.value > baseline + 40)

# %% [markdown]
# A gain of 40 nats makes a digit $e^{40}$ times as probable as under a model that knows only how
# often each pixel is on. The same ink, shuffled, is all but impossible. This is a demonstration and
# no test score, since a shipped model may have trained on these digits: the held-out figures are in
# chapter 4.
#
# Your own model is two lines away: `model = bb.DBM([784, 500, 1000])`, then
# `bb.fit(model, digits.train)`.
#
# ## The map
#
# You need to know backpropagation, and nothing about Boltzmann machines. Read chapter 1 first;
# chapters 2 and 3 can then be read in either order. Every notebook runs by itself, in seconds.
#
# **1. Foundations**: what both papers assume.
#
# | notebook | its question |
# |---|---|
# | [The RBM](1_foundations/01_rbm.ipynb) | How can on/off units be a distribution? |
# | [Gibbs, CD and PCD](1_foundations/02_gibbs_and_pcd.ipynb) | How do we learn from samples? |
# | [The partition function](1_foundations/03_log_z.ipynb) | How far can a likelihood be trusted? |
#
# **2. Two-stage pretraining**: Cho et al., section by section.
#
# | notebook | section | its question |
# |---|---|---|
# | [DBMs](2_two_stage/01_dbm.ipynb) | 2 | What does depth change? |
# | [Training](2_two_stage/02_training.ipynb) | 3 | What do mean field and tempering do? |
# | [Encoders](2_two_stage/03_rbms_and_autoencoders.ipynb) | 4 | Where do good codes come from? |
# | [The two stages](2_two_stage/04_two_stages.ipynb) | 5 | How do they wake the upper layers? |
# | [Swapping the parts](2_two_stage/05_swapping_parts.ipynb) | 5.3 | Which parts matter? |
# | [The experiments](2_two_stage/06_experiments.ipynb) | 6 | What do the tables show? |
#
# **3. Deep restricted Boltzmann networks**: Hu et al., section by section.
#
# | notebook | its question |
# |---|---|
# | [RBM, DBN and DBM](3_drbn/01_rbm_dbn_dbm.ipynb) | How do the older deep models differ? |
# | [The up-down chain](3_drbn/02_up_down_chain.ipynb) | What is a DRBN? |
# | [Joint training](3_drbn/03_joint_training.ipynb) | Can all its layers learn at once? |
# | [Convolution](3_drbn/04_convolution.ipynb) | What changes when weights are shared? |
# | [MNIST](3_drbn/05_mnist.ipynb) | Do its features help when labels are few? |
# | [Horses](3_drbn/06_horses.ipynb) | Can it learn a shape from 328 examples? |
#
# **4. Results**: our runs beside the papers' tables, for [MNIST](4_results/mnist.ipynb),
# [Caltech-101 Silhouettes](4_results/caltech101.ipynb) and
# [the Weizmann horses](4_results/weizmann_horses.ipynb). The
# [scorecard](4_results/scorecard.ipynb) says which claims held.
#
# **5. Explore**: [watch chains run](5_explore/01_live_chains.ipynb),
# [draw and complete](5_explore/02_completion.ipynb), [look at units](5_explore/03_units.ipynb),
# [step through inference](5_explore/04_inference.ipynb),
# [browse the results](5_explore/05_results_explorer.ipynb),
# [train on your own data](5_explore/06_your_own_data.ipynb), or go
# [beyond the papers](5_explore/07_beyond_the_papers.ipynb).
#
# With a paper open beside you, the [paper map](../docs/paper-map.md) leads from each equation and
# table to its function, notebook and test. To retrain everything, see
# [Running and profiles](../docs/running.md).
#
# ## How to read the outputs
#
# A number after "≈" depends on random draws, and its digits may differ on your machine. Beside it
# we print the verdict that it supports, which should not. All other numbers are exact. The book's
# tests rerun every notebook and compare both the verdicts and the exact numbers.
#
# **Things to try**
#
# 1. Sample with `steps=1`, `10` and `100`. When do strokes appear?
# 2. Give the DBM the left half instead: `known = torch.arange(784) % 28 < 14`.
# 3. Draw horses: `plots.show_images(bb.sample(bb.pretrained("horses-drbn"), 10))`.
#
# Next: [The restricted Boltzmann machine](1_foundations/01_rbm.ipynb)
