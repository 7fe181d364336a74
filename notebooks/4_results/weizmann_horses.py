# %% [markdown]
# # Results on the Weizmann horses
#
# **From 328 images, does a model learn what a horse is, or learn those horses by heart?**
#
# This notebook holds Figures 5 and 6 of Hu et al., and the numbers that the paper leaves to the
# eye. Every number is computed from the rows of `results.csv`.
# [Results on MNIST](mnist.ipynb) explains the runs, precision and recall.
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
rows, page = tables.load(results_dir), Page("horses", figures_dir)
print(tables.coverage(rows, "horses"))
page.table("runs", tables.runs(rows, "horses"))

# %% [markdown]
# Each model is trained twice. One copy sees all 328 horses, as in the paper, and draws the
# pictures. The other sees only the training split, so that it can be scored against horses that it
# has never seen.
#
# ## DRBNs beside the data (Figure 5)

# %%
horses = {"data": "horses", "phase": "samples"}
drbns = ["drbn_2layer", "conv_drbn"]
samples = draw.pictures(rows, "samples", results_dir, order=drbns, saw="all", **horses)
page.figure("hu-figure5-samples", samples)

# %%
real = draw.pictures(rows, "montage", results_dir, order=["real_images"], **horses)
page.figure("hu-figure5-data", real)

# %% [markdown]
# The paper finds the dense DRBN's horses smoother but sometimes alike, and the convolutional one's
# more varied but noisier. Legs and tails are where to look.
#
# ## DRBNs beside the ShapeBM (Figure 6)
#
# The ShapeBM (Eslami, Heess and Winn, 2012) is a DBM whose first layer shares its weights between
# four overlapping patches. Hu et al. reprint its published samples. We train one ourselves, so a
# weak result here may be due to our settings.

# %%
samples = draw.pictures(rows, "samples", results_dir, order=names.FIGURE_6, saw="all", **horses)
page.figure("hu-figure6", samples)

# %% [markdown]
# The paper says that most of the ShapeBM's horses share one posture. Count the postures in each
# panel, and then compare your count with the recall below.
#
# ## Are they copies?
#
# A model that had stored the training set would draw perfect horses. So under each sample we put
# the training horse that differs from it in the fewest pixels.

# %%
nearest = draw.pictures(rows, "nearest", results_dir, order=names.FIGURE_6, saw="all", **horses)
page.figure("nearest", nearest)

# %%
page.table("copying", tables.quality(rows, "horses", names.FIGURE_6, saw="all"))

# %% [markdown]
# The yardstick is how far a real, new horse is from its nearest training horse. Samples that are
# much nearer than that are copies, or smooth averages of several horses, which are near to many.
#
# ## Against horses that the model never saw

# %%
page.table("quality", tables.quality(rows, "horses", names.FIGURE_6))

# %%
page.figure("quality", draw.quality(rows, "horses"))

# %% [markdown]
# Only a few dozen horses are held out, so one horse moves a precision or a recall by about 0.03.
# Read nothing into small gaps: the [scorecard](scorecard.ipynb) does not. A blurred average horse
# gets a high precision, and only its low recall gives it away.
#
# **Things to try**
#
# 1. Train them at full size: `boltzbook run --profile reduced --only 'hu-horses-*'`.
# 2. Copy that profile and double the dense DRBN's updates. Do its samples move nearer to the
#    training horses?
#
# Previous: [Results on Caltech-101 Silhouettes](caltech101.ipynb) ·
# Next: [Scorecard](scorecard.ipynb)
