# %% [markdown]
# # Beyond the papers
#
# **What would we do differently today, and how much does each change gain?**
#
# Cho et al. found that a DBM needs pretraining. Here we start from an unpretrained one and add one
# ingredient at a time, first live and then at full size. But a search for high scores also finds
# the flaws of the measure, so we begin with the measure.
#
# *Runs in about 15 seconds. Needs the 5,000 digits of `mnist5k`, and `data/`.*

# %%
import matplotlib.pyplot as plt
import seaborn as sns
from IPython.display import Image

import boltzbook as bb
from boltzbook import plots, results, tables
from boltzbook.evaluation import raise_likelihood
from boltzbook.tables import beyond, reference

plots.use_style()
digits = bb.load_dataset("mnist5k")

# %% [markdown]
# ## A measure that does not flatter
#
# A DBM's score is $\log p^*(v) - \log Z$, and neither term can be computed. Each has two estimates,
# and each estimate leans a known way.
#
# | term | estimate | makes the score |
# |---|---|---|
# | $\log p^*(v)$ | the **variational bound**, from the mean-field posterior $Q$ | too low |
# | | the **importance-sampled bound**: $\log$ of the mean of $p^*(v, h) / Q(h)$ | less low |
# | $\log Z$ | [forward AIS](../1_foundations/03_log_z.ipynb) | too high |
# | | **RAISE**: AIS in reverse, from each of some test images | too low |
#
# RAISE is due to Burda, Grosse and Salakhutdinov (2015). Forward annealing is itself a way to draw
# images, and so a model. Annealing backwards from an image gives an unbiased estimate of its
# probability under that model, so on average it cannot flatter it. As the steps grow, that model
# becomes the DBM, though too slowly to reach a mode far from the path. For those, the library makes
# [a search](../1_foundations/03_log_z.ipynb). We try all four estimates on the shipped DBM, in a
# hurry and then less so.

# %%
dbm, some = bb.pretrained("mnist-dbm"), digits.test[::5]
gaps = []
for steps in (30, 600):
    z = bb.log_partition(dbm, data=digits.train, chains=32, steps=steps, reverse=False)
    plain, sampled = (bb.log_likelihood(dbm, some, log_z=z, draws=n).value for n in (0, 50))
    options = dict(images=16, chains=2, steps=steps, draws=50, data=digits.train)
    cautious = raise_likelihood(dbm, some, **options).value
    print(f"{steps:3} steps: variational ≈ {plain:.1f}, sampled ≈ {sampled:.1f}", end=", ")
    print(f"RAISE ≈ {cautious:.1f}")
    gaps.append(sampled - cautious)
print("the sampled bound is the tighter one:", sampled > plain)
print("AIS and RAISE close in on each other:", gaps[0] > abs(gaps[1]))

# %% [markdown]
# The better bound is worth a few nats, and hasty annealing is wrong by many more, in either
# direction. (The model was trained on these digits, so the numbers are no test scores.)
#
# ## One ingredient at a time, live
#
# A 784-100-25 DBM gets 700 updates, from random weights. Each line keeps the changes above it.

# %%
settings = dict(updates=700, batch_size=64, optimiser="sgd", schedule="plateau", weight_decay=0)
steps = {
    "plain gradient": dict(gradient="plain", rate=0.01, sampler=bb.PCD(1, 64)),
    "a tenfold rate": dict(rate=0.1),
    "centring": dict(gradient="centred"),
    "three sweeps an update": dict(sampler=bb.PCD(3, 64)),
}
found = []
for name, change in steps.items():
    settings |= change
    model = bb.fit(bb.DBM([784, 100, 25]), digits.train, progress=False, **settings)
    score = bb.log_likelihood(model, digits.valid, data=digits.train, chains=32, steps=1000)
    found.append(score.value)
    print(f"{name:23} ≈ {score.value:.1f} nats (reverse ≈ {score.reverse_value:.1f})")
print("together they gain over 20 nats:", found[-1] > found[0] + 20)

# %% [markdown]
# **Centring** (Melchior, Fischer and Wiskott, 2016) takes each step as if every unit had its mean
# subtracted. The plain gradient for a weight is mostly a copy of the gradients for its two biases,
# repeated over hundreds of weights. That one direction is so steep that it limits the rate for all
# the others. Centring removes it, and leaves the model as it is.
#
# ## The same at full size
#
# These runs are the profile called `modern`: a 400-100 DBM, 5,000 updates on 50,000 digits, and
# scores on the 10,000 validation digits.

# %%
beyond.ingredients("plain", "high_rate", "centred", "more_sweeps", "decay", "higher_rate")

# %% [markdown]
# Not all that sounds good is good. Each of the following changes one model of that table, and none
# was tuned for itself. A loss shows that a setting does not carry over, not that it cannot work.

# %%
beyond.ingredients("averaged", "both", "more_chains", "momentum", "adam", "two_stage")

# %% [markdown]
# **Averaging** the weights of the last updates does what a falling rate does: it removes the noise
# of the last steps. It gains only where the rate was too low. **More chains** gain, at over twice
# the cost. Adam, which is `bb.fit`'s default for an RBM, wrecks this DBM.
#
# ## Does the second layer do anything?

# %%
beyond.ingredients("no_top_layer", "wider", "deep_and_wide")

# %% [markdown]
# Without its top layer the DBM is an RBM, and scores about the same. So this recipe's gain is not
# one of depth. The rate that suits a top layer of 100 units is too high for one of 1,000, which is
# why `bb.fit` keeps to 0.1.
#
# Another test needs no second model. Hold the top layer at its mean over the training images, and
# score the RBM that is left. Here it is beside all our estimates, on test images.

# %%
beyond.estimates("timed_5000")

# %% [markdown]
# Holding the top layer still costs a little, so it is not idle. But as the table before shows,
# a first layer that is trained alone makes up nearly all of that.
#
# ## The bound against training time
#
# Each point is a DBM that was trained on the 60,000 digits and scored on the test set. Those by the
# papers' recipes count all their phases. They ran beside other jobs, some on slower processors, so
# read their times to within a factor of three.

# %%
timed = beyond.modern_scores("test").query("arch.str.startswith('timed')")
where = dict(data="mnist", phase="after_finetuning", metric="test_bound_nats")
papers = tables.select(tables.load(), faithful=True, method=list(tables.names.PRETRAINED), **where)
best = tables.select(reference.papers(), **where).value.max()

timed = timed.sort_values("seconds")
plt.plot(timed.seconds, timed.value, "o-", color=plots.COLOURS["green"], label="modern, 400-100")
length = papers.paper_fraction.map("{:.0%} of the updates".format)
labels = papers.assign(pretrained=papers.hidden_sizes, length=length)
hues = [plots.COLOURS["blue"], plots.COLOURS["sky"]]
sns.scatterplot(labels, x="seconds", y="value", style="pretrained", hue="length", palette=hues)
plt.axhline(best, color="black", ls=":", label="Cho et al.'s best")
plt.gca().set(xscale="log", xlabel="seconds of training, one thread", ylabel="test bound, nats")
plt.gca().xaxis.set_major_formatter("{x:g}")
plt.legend(loc="center left", bbox_to_anchor=(1, 0.5))
plt.gcf().set_size_inches(8, 3.2)
plt.show()
first = timed[timed.low > best].iloc[0]
print(f"Cho et al.'s best is {best:.2f}. The first modern run whose whole interval is above it:")
print(f"{first.value:.1f} nats after {first.updates:,} updates, in {first.seconds:.0f} seconds")

# %% [markdown]
# ## The records
#
# A dense layer must learn what an edge looks like once for every place. A
# [convolution](../3_drbn/04_convolution.ipynb) learns it once, from all places together. Its
# gradient is then less noisy, so it takes a far higher rate. With `unit_bias=True` each unit keeps
# a bias of its own, and so the model can still learn *where* each kind of edge is likely.

# %%
beyond.ingredients("convolutional")

# %% [markdown]
# Sharing matters most where images are few: there are only 4,100 silhouettes to train on. Our
# records are such RBMs, and two of them ship: `caltech101-best` and, for thresholded digits,
# `mnist-best`.

# %%
beyond.records()

# %%
record = bb.pretrained("caltech101-best")
print(f"{record}: {sum(p.numel() for p in record.parameters().values()):,} parameters")
print(f"the dense RBM in print has {784 * 4000 + 784 + 4000:,}")
Image(results.picture_path("modern", "modern-caltech101-record_rbm", "samples").read_bytes())

# %% [markdown]
# These are smooth blobs, and hardly any is an object that one could name. No unit sees more than
# 6x6 pixels. So a model of outlines can score well, and know little of the whole shape.
#
# ### Growing a DBM
#
# A top layer sees the whole image. `training.add_layer` puts one on a trained RBM, with small
# weights and with biases that cancel them, so training goes on from where the RBM stopped. Our DBMs
# are `mnist-best` and `caltech101-best` with 100 more units. Here are all, by every estimate.

# %%
beyond.estimates("record_rbm", "record_dbm")

# %% [markdown]
# These top layers are far from idle: holding one still costs about 30 to 40 nats. And yet neither
# DBM scores better than the RBM that it grew from. The ablation shows how much work a top layer has
# *taken over*, and only the comparison shows what it has *added*. On thresholded digits the
# estimates spread over a nat or two, so the two models cannot be ranked against each other, or
# against the -64.06 in print. For the DBM of silhouettes, RAISE is nearly four nats below the
# sampled bound, so trust that score less than its RBM's.
#
# ## Fewer errors with few labels
#
# Hu et al. finetune a DRBN as an ordinary network, in which each unit passes on its mean. But it
# was trained with binary states. With `finetune_sampled=True` the units are drawn while finetuning
# too, and the gradient passes through each as if it were its mean. The noise acts as dropout does,
# and goes with a thirty times higher rate.

# %%
beyond.few_labels()

# %% [markdown]
# The gain is about a quarter of a point with 3,000 labels or more, which brings us level with the
# paper's best. With 600 it is within the spread of the draws.
#
# ## What we found
#
# - A high rate and centring take an unpretrained DBM past the paper's best bound, within a minute.
# - That DBM's top layer adds little. Pretrained DBMs score lower, but some of
#   [their top layers know more](../4_results/mnist.ipynb) than the centred control's.
# - On thresholded MNIST, an hour's convolutional RBM is level with the best in print, with about a
#   seventieth of its parameters. On sampled MNIST the same recipe falls short.
# - On the silhouettes, a small convolutional RBM passes the best in print by over ten nats. A high
#   likelihood does not make good samples.
#
# **Things to try**
#
# 1. Add `averaging=0.2` with `schedule="constant"` to the live steps, and then a weight decay of
#    0.001. Which matters more with 4,000 images?
# 2. Run the first cell on `caltech101-dbm`, with `bb.load_dataset("caltech101")`. How many steps
#    does it take to bring AIS and RAISE together?
# 3. Copy `jobs/profiles/modern.yaml`, and add a model that comes `after` one of these.
#
# Previous: [Your own data](06_your_own_data.ipynb) · Back to [the start](../00_start_here.ipynb)
