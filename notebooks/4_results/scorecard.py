# %% [markdown]
# # Scorecard
#
# **Which of the two papers' claims do our runs bear out?**
#
# Each claim is turned into comparisons between cells of the results tables, and one rule turns
# those into a verdict. No verdict is typed in: they change when the rows of `results.csv` do.
#
# *Runs in a few seconds. Needs only `data/`.*

# %% tags=["parameters"]
results_dir = None  # a run's folder, such as "../../runs/quick"; None reads data/results/
figures_dir = None  # a folder to write the figures and tables to; None writes nothing

# %%
from boltzbook import plots, tables
from boltzbook.plots import results as draw
from boltzbook.plots.page import Page
from boltzbook.tables import names, verdicts

plots.use_style()
rows, page = tables.load(results_dir), Page("scorecard", figures_dir)
for data in names.DATASETS:
    print(tables.coverage(rows, data))

# %% [markdown]
# ## At a glance
#
# Each paper's own model on its two data sets, from the largest run that has it, and then the
# papers' main numbers beside ours. Only full-size runs enter the table.

# %%
page.figure("samples", draw.gallery(rows, results_dir))

# %%
page.table("headline", tables.headline(rows))

# %% [markdown]
# ## The rule
#
# A comparison says that one cell should lead another by some amount. The amounts are our reading of
# words such as "comparable" and "small", and each claim lists its own.
#
# 1. Only full-size runs by the paper's recipe count, and only above a least share of the updates.
#    **Rows of `quick` settle nothing.** Both cells come from one run: the largest that has them.
# 2. A cell whose AIS estimate did not settle decides nothing.
# 3. Each cell gets a range. For a bound it spans the AIS intervals of all its seeds; for an error,
#    two standard errors over the label draws; otherwise, its seeds' values.
# 4. With too few seeds, we also leave room for chance. For bounds that room is the typical spread
#    of Cho et al.'s own repeated runs. The other margins are our choice.
# 5. A comparison is **for** the claim if the lead is there even at the worst ends of both ranges,
#    less the room. It is **against** if the lead is missing even at the best ends, plus the room.
# 6. A shortened run can reach a printed number, but its falling short of one counts for nothing.
# 7. Blur earns a high precision, so one above that of real images counts as equal to theirs. Noise
#    earns a high recall, so recall counts as zero where precision is under half of theirs.
#
# A claim **holds** if every one of its comparisons is for it, and **does not hold** if any is
# against it. Otherwise it is **not settled at this budget**.

# %%
print(f"least share of the updates: {verdicts.MIN_SHARE:.0%}")
print(f"room for chance, with fewer than {verdicts.ENOUGH_SEEDS} seeds:")
for data in ("mnist", "caltech101"):
    print(f"  bounds on {names.DATASETS[data]}: {verdicts.margin('test_bound_nats', data)} nats")
print(f"  accuracies: {verdicts.ACCURACY_MARGIN} points")
for data, room in verdicts.SAMPLE_MARGIN.items():
    print(f"  precision and recall on {names.DATASETS[data]}: {room}")

# %% [markdown]
# ## Cho et al.: two-stage pretraining
#
# Each test is made on all four of the paper's networks.

# %%
page.table("cho", tables.scorecard(rows, "cho"))

# %% [markdown]
# The claims that nothing good is learned without pretraining also face our centred control, which
# the paper did not try. They can fail even if all of its numbers are right. The claims on upper
# layers lean most on the budget, since [our short runs' deepest layers](mnist.ipynb) often idle.
#
# ## Hu et al.: deep restricted Boltzmann networks
#
# Each test of errors is made with 600, 3,000 and 6,000 labels. The paper judges samples by eye, so
# precision and recall are our stand-ins for "cleaner" and "more varied".

# %%
page.table("hu", tables.scorecard(rows, "hu"))

# %% [markdown]
# One claim is left out: that DRBNs cost little more to train than RBMs. That depends on the code
# and the machine, and the paper gives no times.
#
# ## What speaks against a claim
#
# A claim that fails is a finding, at the budget stated. It may be the paper that is wrong, or our
# reading of what it leaves unsaid, or the shortened schedule.

# %%
page.table("against", tables.evidence(rows, outcomes=[verdicts.AGAINST]))

# %% [markdown]
# ## What we found

# %%
print(tables.totals(rows))

# %% [markdown]
# **Things to try**
#
# 1. `tables.evidence(rows, "H2")` lists every comparison behind a claim, and what is missing.
# 2. Run the missing jobs with `boltzbook run --profile reduced --only ...`, and set `results_dir`
#    to that run's folder.
#
# Previous: [Results on the Weizmann horses](weizmann_horses.ipynb) ·
# Next: [Live chains](../5_explore/01_live_chains.ipynb)
