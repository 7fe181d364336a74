# %% [markdown]
# # DRBNs on the Weizmann horses
#
# **What can a DRBN learn from only 328 images?**
#
# Section 4.2 of Hu et al. trains on silhouettes of horses, and compares the samples with those of a
# model that was designed for shapes. We look at the shipped models' horses, and ask whether they
# are varied and whether they are new.
#
# *Runs in about ten seconds. Needs only the shipped models and the published pictures, and not the
# horses themselves.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots, tables, widgets
from boltzbook.evaluation.quality import distances
from boltzbook.plots.page import Page
from boltzbook.plots.results import pictures
from boltzbook.tables.names import FIGURE_6

plots.use_style()
published, page = tables.select(tables.load(), data="horses"), Page("horses")
page.figure("data", pictures(published, "montage", order=["real_images"]))

# %% [markdown]
# Each horse is cropped and scaled to 32x32 pixels. The bodies are much alike. The variety is in the
# necks, the tails and the legs, which are only a pixel or two wide.
#
# ## Three models
#
# The paper's dense DRBN has 500 and 1,000 hidden units, and its convolutional one is the same as
# for digits. Their rival is the **ShapeBM** (Eslami, Heess and Winn, 2012): a DBM whose first layer
# applies 500 filters of 18x18 to four overlapping patches. It is pretrained layer by layer, and the
# DRBNs are not.

# %%
names = {"ShapeBM": "horses-shapebm", "dense DRBN": "horses-drbn", "conv DRBN": "horses-conv-drbn"}
models = {label: bb.pretrained(name) for label, name in names.items()}
for label, model in models.items():
    weights = sum(w.numel() for w in model.weights)
    print(f"{label:11}{model!s:35}{weights:10,} weights")
print(f"the training set has {328 * 32 * 32:,} pixels")

# %% [markdown]
# A model with more weights than the data have pixels could simply store them. Keep that in
# mind when its samples look good.
#
# ## Samples (Figures 5 and 6)

# %%
samples = {label: bb.sample(model, 40, steps=300, seed=0) for label, model in models.items()}
caption = "Visible probabilities of the first 12 chains, 300 steps from noise."
plots.show_rows({label: s[:12] for label, s in samples.items()}, (32, 32), caption=caption)
plt.show()
print("pixels on:", ", ".join(f"{label} ≈ {s.mean():.0%}" for label, s in samples.items()))

# %% [markdown]
# The paper sees one posture in most of the ShapeBM's horses, smooth outlines and some look-alikes
# in the dense DRBN's, and more variety and more noise in the convolutional one's. It judges by eye.
# We can count: cut each sample at one half, and see in how many pixels each pair differs.

# %%
first, second = torch.triu_indices(40, 40, offset=1)
apart = {label: distances(s, s)[first, second] for label, s in samples.items()}
bins = range(0, int(max(d.max() for d in apart.values())) + 21, 20)
for label, d in apart.items():
    plt.hist(d, bins=bins, histtype="step", linewidth=2, label=label)
plt.gca().set(xlabel="pixels in which two samples differ", ylabel="pairs of samples")
plt.legend()
plt.show()
for label, d in apart.items():
    print(f"{label}: median ≈ {d.median():.0f} pixels, closest pair ≈ {d.min():.0f}")

# %% [markdown]
# A histogram far to the left means one posture, and a tail that reaches towards zero means
# look-alikes. For scale, two different real horses differ in 65 pixels or more. Noise also moves a
# histogram to the right, so read it together with the pictures.
#
# ## Are they copies?
#
# Two independent chains that draw the same horse may both be recalling it. The paper does not
# check. The pipeline does, by finding the training horse that is nearest to each sample.

# %%
page.figure("nearest", pictures(published, "nearest", order=FIGURE_6, saw="all"))

# %%
tables.quality(published, "horses", FIGURE_6, saw="all")

# %% [markdown]
# The yardstick is the distance from a real, new horse to its nearest training horse. A model far
# below it stays closer to the training set than real horses do: it copies, or it averages.
#
# ## Completing a horse
#
# A model of shapes should know which legs go with which body. We hold the upper part of a horse
# fixed, and let the chain redraw the rest. This use of a DRBN is ours: the known pixels are put
# back after each pass down, which in a DBM is exact conditioning and here only a heuristic.

# %%
horse = (samples["dense DRBN"][0] > 0.5).float()
known = (torch.arange(32) < 18).repeat_interleave(32)  # the top 18 rows
copies = horse.expand(10, -1)
filled = {label: bb.inpaint(m, copies, known, steps=100, seed=0) for label, m in models.items()}
given = {"given": torch.stack([horse, torch.where(known, horse, 0.5)])}
caption = "Top: a sample of the dense DRBN, and with its legs hidden (grey). Below: probabilities "
caption += "of ten chains each, 100 steps after the hidden pixels started off."
plots.show_rows(given | filled, (32, 32), caption=caption)
plt.show()
for label, f in filled.items():
    print(f"{label}: two completions differ in ≈ {distances(f, f).sum() / 90:.0f} pixels")
print(
    "the given part is kept:",
    all(torch.equal(f[:, known], copies[:, known]) for f in filled.values()),
)

# %% [markdown]
# The legs grow back under the body. A model that had stored this horse would give it the same legs
# every time. Below, you can erase or draw any part yourself.

# %% tags=["nbval-ignore-output"]
widgets.completion(models)

# %% [markdown]
# ## What we found
#
# - A few hundred images are enough for a DRBN to draw horses, with no pretraining.
# - Good-looking samples prove little on so small a set. The distance to the training images, and
#   [the scores on held-out horses](../4_results/weizmann_horses.ipynb), say more.
#
# **Things to try**
#
# 1. Hide the head instead of the legs. Does the horse graze in some completions?
# 2. If you have the data, `bb.load_dataset("horses")`, complete a real horse.
# 3. Train on your own shapes: `boltzbook train my_shapes/ --model drbn --out shapes.safetensors`.
#
# Previous: [MNIST](05_mnist.ipynb) · Next: [Results on MNIST](../4_results/mnist.ipynb)
