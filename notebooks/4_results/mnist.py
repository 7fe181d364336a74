# %% [markdown]
# # Results on MNIST
#
# **How near do our runs come to the numbers that the two papers print?**
#
# This notebook holds Tables 1, 2 and 6 of Cho et al., and Tables 1 and 2 and Figure 4 of Hu et al.
# It trains nothing: every number is computed from the rows of `results.csv`, and the text only
# says how to read them. The [scorecard](scorecard.ipynb) draws the conclusions.
#
# *Runs in a few seconds. Needs only `data/`.*

# %% tags=["parameters"]
results_dir = None  # a run's folder, such as "../../runs/quick"; None reads data/results/
figures_dir = None  # a folder to write the figures and tables to; None writes nothing

# %%
from boltzbook import plots, tables
from boltzbook.plots import results as draw
from boltzbook.plots.page import Page
from boltzbook.tables import names

plots.use_style()
rows, page = tables.load(results_dir), Page("mnist", figures_dir)
print(tables.coverage(rows, "mnist"))
page.table("runs", tables.runs(rows, "mnist"))

# %% [markdown]
# Each run has its own column in the tables and its own panel in the figures.
#
# | in a column's name | meaning |
# |---|---|
# | profile `paper` | the papers' protocols, at full length |
# | profile `reduced` | the papers' networks and data, with fewer updates |
# | profile `modern` | the full data, by [our recipes](../5_explore/07_beyond_the_papers.ipynb) |
# | trial scale | any other profile, such as `quick`. It is no reproduction |
# | `mnist5k` | 5,000 digits, of which 500 are the test set |
# | thresholded, sampled | a grey pixel is on if it is above one half, or on with that probability |
#
# The same model scores 15 to 20 nats higher on thresholded digits than on sampled ones, so the two
# never share a column. Cho et al. do not say which they use. We infer thresholding from the first
# author's code and his other papers.
#
# ## Cho et al.: how good a model?
#
# The score is the variational lower bound on $\log p(v)$, averaged over the test images. It needs
# $\log Z$, which [annealed importance sampling](../1_foundations/03_log_z.ipynb) (AIS) estimates
# forwards and in reverse. An estimate is *settled* if the two passes agree, enough chains carry
# weight, and no sign is found of a mode that they missed. An unsettled one is marked †, and is more
# likely too high than too low.
#
# A method is named by its stage 1 and its stage 2. S&H is the layer-wise pretraining of
# Salakhutdinov and Hinton. The centred control is ours: no pretraining, a centred gradient, and
# the rate of stage 2. The paper's networks have these hidden layers;
# `small` is the trial runs' own.

# %%
print("\n".join(f"{network:4}{sizes}" for network, sizes in names.NETWORKS.items()))

# %% [markdown]
# ### After pretraining (Table 1)

# %%
page.table("cho-table1", tables.bounds(rows, "mnist", "after_pretraining"))

# %% [markdown]
# The paper's three S&H entries lie below the score of independent pixels, and stage 2 lowers them
# although it climbs this very bound. That looks like a misprint, but our larger networks collapse
# too. In ours, S&H's contrastive divergence leaves a mode with a whole hidden layer off, far from
# any digit, that holds nearly all the probability. Stage 2's chains start at digits, and never get
# there to push it down. Nor does AIS from the data's mean activities: these entries come from
# [a search for such modes](../../docs/likelihood.md#modes-that-annealing-misses).
#
# Finetuning removes the mode, once some of its chains start there. In L2s we find no such mode,
# even at full length, so its printed entries remain unexplained.
#
# ### After finetuning (Table 2)

# %%
page.table("cho-table2", tables.bounds(rows, "mnist", "after_finetuning"))
print(tables.against_paper(rows, "test_bound_nats", data="mnist", phase="after_finetuning"))

# %%
page.figure("bounds", draw.bounds(rows, "mnist"))

# %% [markdown]
# Compare a dot with the cross of its colour to check the paper's number, and dots with each other
# to check its ranking. The intervals cover the error of AIS, and not the luck of the seed. Where a
# cell was run at both lengths, the two show what the shortened schedule changes. Where a
# full-length run is over 3 nats from the paper's, we tried
# [other readings of the protocol](../../docs/paper-map.md#how-much-those-choices-matter).
#
# The curves below show whether finetuning had levelled off. Reconstruction error is no likelihood,
# and cannot rank the methods.

# %%
page.figure("curves", draw.curves(rows, "mnist", results_dir))

# %% [markdown]
# The paper shows no samples. They are a check on the bounds that does not depend on AIS.

# %%
finetuned = {"data": "mnist", "phase": "after_finetuning", "by": "method", "order": names.METHODS}
page.figure("dbm-samples", draw.pictures(rows, "samples", results_dir, **finetuned))

# %% [markdown]
# ### What the layers know (Table 6)
#
# A logistic regression predicts the digit from the mean-field means of one layer, or of all of
# them. The paper's 11.35% is the share of the commonest test digit: such a layer knows nothing.

# %%
page.table("cho-table6", tables.accuracies(rows, "mnist"))
print(tables.against_paper(rows, "test_accuracy_pct", data="mnist"))

# %%
page.figure("accuracies", draw.accuracies(rows, "mnist"))

# %% [markdown]
# A line that drops steeply belongs to a DBM that makes little use of its upper layers. Our
# pretrained first layers score about a point below the paper's, at full length too. Showing the
# classifier grey images [makes up only part of that](../../docs/paper-map.md#what-we-chose).
#
# **Our shortened runs do not reproduce the paper's deep layers.** Even after pretraining, many of
# them fall to chance in L3 and L4. Part of that is our own doing: in the S&H family, pushing down
# the stray mode also switches the top layer nearly off. So these runs say little of what the
# paper's deep networks learn at full length.
#
# ### Beside other models
#
# These are the best figures that we found in print, with the best models of each full-size run of
# ours among them.

# %%
page.table("literature", tables.literature(rows, "mnist"))

# %% [markdown]
# ## Hu et al.: features for few labels
#
# Each model learns from all the training images, without labels. A softmax on its top layer is
# then trained on a few labelled ones, first alone (Table 1) and then together with the layers under
# it (Table 2). The paper's "Plain FC" may be a softmax on the pixels or a deeper network. Its
# errors look like the former's, so we list it there, and run both.
#
# The rest of this page leaves out the modern recipe, which changes
# [only the finetuning](../5_explore/07_beyond_the_papers.ipynb).

# %%
rows = rows[~rows.recipe.isin(["modern"])]
page.table("hu-table1", tables.errors(rows))

# %%
page.table("hu-table2", tables.errors(rows, finetuned=True))
print(tables.against_paper(rows, "test_error_pct", data="mnist"))

# %%
page.figure("errors", draw.errors(rows))

# %% [markdown]
# Features help where a model's line lies under those of the two plain classifiers. The step from
# the left panel to the right is what finetuning adds.
#
# ## Hu et al.: samples (Figure 4)

# %%
digits = {"data": "mnist", "phase": "samples"}
samples = draw.pictures(rows, "samples", results_dir, order=names.FIGURE_4, **digits)
page.figure("hu-figure4", samples)

# %% [markdown]
# The paper judges samples by eye. We add three numbers, with all images cut at one half:
#
# - **Precision** is the share of samples that lie near held-out images: are they good?
# - **Recall** is the share of held-out images that lie near samples: are they varied?
# - The **distance to the nearest training image** exposes copying, if it is far below that of real
#   images.
#
# Even real images do not score 1, so read each number against theirs.

# %%
page.table("quality", tables.quality(rows, "mnist", names.FIGURE_4))

# %%
nearest = draw.pictures(rows, "nearest", results_dir, order=names.FIGURE_4, **digits)
page.figure("nearest", nearest)

# %% [markdown]
# A copy would match the image under it stroke for stroke.
#
# ### The paper's remarks on convolution, put to the test
#
# Hu et al. report, without figures, that samples fail with a lone convolutional RBM, with small
# first filters, with a stride of 1, or without the dense top layer. Each variant below makes one of
# those changes; at trial scale its size and length may differ too, as the table says. None is tuned
# for itself, so a failure shows that the settings do not carry over, and not that no settings could
# work. Their errors with few labels are in Table 1 above.

# %%
variants = ["conv_drbn", *names.ABLATIONS]
page.figure("ablations", draw.pictures(rows, "samples", results_dir, order=variants, **digits))

# %%
page.table("ablations", tables.quality(rows, "mnist", variants))

# %%
page.figure("quality", draw.quality(rows, "mnist"))

# %% [markdown]
# An ideal model's bars would all end at the dashed lines. A precision beyond that line is no
# merit: a smooth average of many digits is near to all of them. And scattered noise can get a high
# recall. Read the two together.
#
# **Things to try**
#
# 1. Run a cell yourself: `boltzbook run --profile reduced --dry-run` lists the jobs and their cost,
#    and `--only` picks some.
# 2. Set `results_dir` to that run's folder, to see your own numbers in these tables.
# 3. `rows` is a pandas table. Plot `value` against `seconds`: which method is best for its cost?
#
# Previous: [Horses](../3_drbn/06_horses.ipynb) ·
# Next: [Results on Caltech-101 Silhouettes](caltech101.ipynb)
