# %% [markdown]
# # Results on Caltech-101 Silhouettes
#
# **Does two-stage pretraining still help when the images are few and varied?**
#
# This notebook holds Tables 3 and 4 of Cho et al., and the layer-wise accuracies that the paper
# mentions but does not print. Every number is computed from the rows of `results.csv`.
# [Results on MNIST](mnist.ipynb) explains the columns, the methods and the mark †.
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
rows, page = tables.load(results_dir), Page("caltech101", figures_dir)
print(tables.coverage(rows, "caltech101"))
page.table("runs", tables.runs(rows, "caltech101"))

# %% [markdown]
# The images are outlines of objects of 101 kinds, filled in, at 28x28 pixels. There are 4,100 to
# train on: about a fifteenth of MNIST, for ten times the classes.

# %%
data = {"data": "caltech101"}
montage = draw.pictures(rows, "montage", results_dir, order=["real_images"], **data)
page.figure("data", montage)

# %% [markdown]
# ## After pretraining (Table 3)

# %%
page.table("cho-table3", tables.bounds(rows, "caltech101", "after_pretraining"))

# %% [markdown]
# Fair coin flips score $784 \log \frac12 = -543$ nats on any image. The paper's S&H entries are
# thousands of nats below that. Ours are nowhere near so low, though several are pulled down by
# [a mode far from the data](mnist.ipynb), as on MNIST.
#
# Many of our estimates here are marked †, even where the two passes agree. Reverse chains that
# start at a silhouette often stay near it, in a mode that the forward pass never finds. Nothing
# shows how much probability such modes hold, so the interval reaches far down.
#
# ## After finetuning (Table 4)

# %%
page.table("cho-table4", tables.bounds(rows, "caltech101", "after_finetuning"))
print(tables.against_paper(rows, "test_bound_nats", phase="after_finetuning", **data))

# %%
page.figure("bounds", draw.bounds(rows, "caltech101"))

# %% [markdown]
# A dot far below the rest is a DBM whose finetuning left a stray mode in place. The scoring found
# it, but the training chains never did.
#
# Seeds matter more here than on MNIST. The authors' later version of the paper (ICANN 2013,
# Figure 2) plots each run, and we read their spread from it. Smaller gaps between single runs mean
# little.

# %%
from boltzbook.tables.reference import seed_range

for dataset in ("mnist", "caltech101"):
    print(f"{names.DATASETS[dataset]}: repeated runs typically span {seed_range(dataset)} nats")

# %% [markdown]
# ## Do the models overfit?
#
# With so few images, a DBM can give the training set far more probability than the test set. A
# large gap below means that more updates may lower the test bound rather than raise it. The
# two sets need not be equally hard, so a gap can be negative: compare the gaps with each other.

# %%
page.table("overfitting", tables.overfitting(rows, "caltech101"))

# %%
page.figure("curves", draw.curves(rows, "caltech101", results_dir))

# %% [markdown]
# The curves show whether finetuning had levelled off. They are measured on training images, so
# they cannot show overfitting.
#
# ## Samples

# %%
finetuned = {"phase": "after_finetuning", "by": "method", "order": names.METHODS}
page.figure("dbm-samples", draw.pictures(rows, "samples", results_dir, **finetuned, **data))

# %% [markdown]
# Compare their variety with that of the training images above. Chains that all end in the same
# blob have found one deep mode, and such models are also the hardest for AIS.
#
# ## What the layers know
#
# The paper says that the trend of its Table 6 holds here too, and gives no numbers. This is the
# same probe: a logistic regression on each layer's mean-field means.

# %%
page.table("accuracies", tables.accuracies(rows, "caltech101"))

# %%
page.figure("accuracies", draw.accuracies(rows, "caltech101"))

# %% [markdown]
# The trend holds if the grey line, with no pretraining, drops further than the pretrained ones.
#
# ## Beside other models

# %%
page.table("literature", tables.literature(rows, "caltech101"))

# %% [markdown]
# **Things to try**
#
# 1. Train one cell at full size:
#    `boltzbook run --profile reduced --only 'cho-caltech101-L2s-sh-*'`.
# 2. Copy that profile, add weight decay to its phases, and set `scored_on: valid`. Does the
#    validation bound rise?
#
# Previous: [Results on MNIST](mnist.ipynb) ·
# Next: [Results on the Weizmann horses](weizmann_horses.ipynb)
