# %% [markdown]
# # Results explorer
#
# **What is behind one cell of a results table?**
#
# The [results chapter](../4_results/mnist.ipynb) sets many models side by side. Here you pick one,
# and see all that was recorded of it: its scores beside the paper's, its learning curves and its
# samples.
#
# *Runs in a few seconds. Reads the published results in `data/results/`; trains nothing.*

# %%
import matplotlib.pyplot as plt

from boltzbook import plots, widgets

plots.use_style()

# %% [markdown]
# ## Choosing a model
#
# Each menu offers only what was run, given the menus before it.
#
# - **Architecture** is one of Cho et al.'s DBMs, one of Hu et al.'s models, or a baseline of ours.
#   `L2` has two hidden layers, and `L2s` two small ones.
# - **Method** is how the model was pretrained or trained.
# - **Profile** is the scale of the run, the largest first. `paper` follows the papers' protocols,
#   `reduced` shortens their schedules, and `quick` is a small trial.
#
# A **bound** is a lower bound on the mean log-likelihood of an image, in nats; higher is better.
# An **accuracy** or an **error** is that of a classifier on the model's hidden layers.

# %% tags=["nbval-ignore-output"]
widgets.results_explorer()

# %% [markdown]
# The still shows Cho et al.'s smallest network, pretrained in two stages: a stack of denoising
# autoencoders (sDAE) and then an RBM.

# %%
model = widgets.ResultsExplorer(data="mnist", arch="L2s", method="sdae_rbm", picture="samples")
model.figure()
plt.show()
bounds = model.cells.query("metric == 'test_bound_nats'")
for cell in bounds.itertuples():
    print(
        f"{cell.phase}: {cell.value:.1f} nats in profile {cell.profile}; {cell.paper} in the paper"
    )

# %% [markdown]
# Read the table from the right. The last column says how many seeds and what share of the paper's
# updates stand behind our value, and so how far it can be compared with the paper's. The brackets
# hold the uncertainty in $\log Z$ alone, not the variation between seeds.
#
# There is one chart for each stage of training. It shows the reconstruction error, which is cheap
# enough to record often. It reveals a run that has diverged, but it is not the likelihood: a model
# that copies its input reconstructs perfectly and has learnt nothing.
#
# ## Your own runs
#
# `boltzbook run` writes the same files to `runs/<profile>/`. Give the widget that folder, as in
# `widgets.results_explorer("../../runs/quick")`. The rows behind it are a plain table:

# %%
model.rows[["phase", "metric", "features", "seed", "value"]].head().round(2).reset_index(drop=True)

# %% [markdown]
# Each row is one measurement of one trained model. `boltzbook.results.read_results()` gives them
# all, for questions that the menus cannot ask.
#
# ## What we found
#
# - A cell of a table is a summary: of seeds, of an estimate with an interval, and of a run of a
#   certain length. The [scorecard](../4_results/scorecard.ipynb) weighs all three before it
#   calls a claim reproduced.
#
# **Things to try**
#
# 1. Go through the methods of one architecture. Does the lowest reconstruction error go with the
#    highest bound?
# 2. Compare the train and test bounds on the silhouettes. Which models overfit most?
# 3. Choose the horses, and the picture `nearest`. Are the samples new horses, or copies?
#
# Previous: [Inference in slow motion](04_inference.ipynb) ·
# Next: [Your own data](06_your_own_data.ipynb)
