# %% [markdown]
# # The two stages
#
# **Why do a DBM's upper layers fail to learn, and how does borrowing a posterior help?**
#
# Cho et al., **sections 5 to 5.2** and Figure 1: the paper's own contribution. We watch a DBM fail,
# train it again in two stages, and then try a rival remedy that the paper does not.
#
# *Runs in about 15 seconds. Needs the 5,000 digits of `mnist5k`. The models are tiny, with one seed
# and about 1% of the paper's updates.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation import variational_bound
from boltzbook.evaluation.exact import all_states, exact_log_marginal
from boltzbook.evaluation.probes import layer_accuracies
from boltzbook.plots.machines import two_stage_figure
from boltzbook.sampling import mean_field
from boltzbook.training import stage_two

plots.use_style()
digits = bb.load_dataset("mnist5k", binarize="threshold")

# %% [markdown]
# ## The problem
#
# Take a DBM with three hidden layers and small random weights (`"fan"` scales them to the layers'
# sizes), and train it as in [section 3](02_training.ipynb). To save time we use PCD, not CAST. As
# it learns we follow each layer's **spread**: how much a unit's mean varies from one image to
# another. A layer with no spread says the same thing whatever it is shown.

# %%
layers = [digits.shape, 100, 50, 50]
settings = dict(batch_size=64, seed=0, sampler=bb.PCD(steps=1, chains=64), mean_field_sweeps=10)
settings |= dict(optimiser="sgd", rate=0.1, schedule="plateau", weight_decay=1e-4, progress=False)


def spreads(model):
    """For each hidden layer, its units' mean standard deviation over images: 0 to 0.5."""
    means = bb.features(model, digits.valid[::5], sweeps=10)
    return {f"layer {l}": mu.std(0).mean() for l, mu in enumerate(means, 1)}


plain = bb.DBM(layers, seed=0, scale="fan")
bb.fit(plain, digits.train, updates=1000, gradient="plain", monitor=spreads, **settings)
print(", ".join(f"{name} ≈ {spread:.3f}" for name, spread in spreads(plain).items()))
print("the top layer is all but constant:", bool(spreads(plain)["layer 3"] < 0.02))

# %% [markdown]
# The first layer has learnt, and the rest are idle: this is an RBM with ballast. There is a vicious
# circle. The upper weights learn from the posterior over the upper layers, and that posterior says
# nothing about the image until those weights have learnt.
#
# ## The idea
#
# The bound holds for *any* $Q$. So $Q$ need not come from the DBM's own weights: we can **borrow**
# it from a model that is easier to train, and break the circle.
#
# Only half of it is needed. Call the odd hidden layers $h_+$ and the even ones $h_-$. Given $v$ and
# $h_-$, the odd layers' units [are independent](01_dbm.ipynb), and can be summed out exactly.

# %%
two_stage_figure(sizes=(5, 4, 3, 4, 3))
plt.show()
print("with 4 hidden layers, stage 1 supplies layers", list(bb.DBM([5, 4, 3, 4, 3]).even[1:]))

# %% [markdown]
# That is our drawing of the paper's Figure 1. Read it from left to right.
#
# ## Stage 1: learn codes
#
# Train a [stack of DAEs or RBMs](03_rbms_and_autoencoders.ipynb) that has only the DBM's even
# layers. Its means $\mu_-$ for each training image define $Q(h_-)$, and its weights are then thrown
# away. Our DBM has just one even hidden layer, so the stack is a single DAE from 784 pixels to 50
# units.

# %%
dae = bb.DAE([digits.shape, 50], seed=0)
denoising = dict(masking=0.2, dropout=0.1, sparsity=0.1, sparsity_cost=0.01, weight_decay=0)
denoising |= dict(optimiser="adam", rate=0.01, schedule="plateau", batch_size=64, seed=0)
bb.fit(dae, digits.train, updates=500, progress=False, **denoising)
(codes,) = bb.features(dae, digits.train)
print(f"codes of shape {tuple(codes.shape)}, with a spread of ≈ {codes.std(0).mean():.2f}")

# %% [markdown]
# ## Stage 2: fit the DBM to them
#
# With $Q(h_-)$ fixed and $h_+$ summed out, the bound becomes
#
# $$\log p(v) \ge \mathbb{E}_{Q(h_-)}\Big[\log \sum_{h_+} e^{-E(v, h_-, h_+)}\Big] - \log Z
#   + \mathcal{H}(Q). \tag{A}$$
#
# The entropy is now a constant. The rest is the log-likelihood of an **RBM whose visible layer is
# $v$ and $h_-$ together**, and whose hidden layer is $h_+$: the folded DBM, with its whole bottom
# row observed. We know how to train that, and its positive phase needs no mean-field sweeps.
#
# The paper writes the objective with the means $\mu_-$ in place of $h_-$. We draw $h_-$ from $Q$
# for each batch, as the first author's later code does. Both are bounds, as a tiny DBM confirms.

# %%
tiny = bb.DBM([4, 5, 3], seed=0, scale=1.5).to(torch.float64)
v, mu2 = torch.tensor([[1.0, 0, 1, 1]]).double(), torch.tensor([[0.8, 0.3, 0.6]]).double()
log_z, h2 = bb.log_partition(tiny, method="exact").value, all_states(3)
q = torch.where(h2, mu2, 1 - mu2).prod(1)  # an arbitrary Q(h2), state by state
entropy = -q @ q.log()

values = {
    "Eq. 4, with the best mu for h1": variational_bound(tiny, mean_field(tiny, {0: v, 2: mu2})),
    "h1 summed out, means for h2": entropy - tiny.free_energy(v, mu2),
    "h1 summed out, h2 drawn (Eq. A)": entropy - q @ tiny.free_energy(v.repeat(8, 1), h2),
    "exact log p(v)": exact_log_marginal(tiny, v),
}
for name, value in values.items():
    print(f"{name:32}{value.item() - log_z:8.4f}")

# %% [markdown]
# The paper's form equals the mean-field bound, and drawing $h_-$ is tighter. Either way, stage 2
# raises a bound on the very likelihood that we care about.
#
# `stage_two` is `fit` with the even layers clamped. We start from the same weights as before.

# %%
staged = bb.DBM(layers, seed=0, scale="fan")
stage_two(staged, digits.train, dae, updates=700, gradient="enhanced", monitor=spreads, **settings)

own = bb.features(staged, digits.valid, sweeps=30)[1]
agreement = (own.round() == bb.features(dae, digits.valid)[0].round()).float().mean()
print(f"unaided, the DBM finds ≈ {agreement:.0%} of the DAE's bits; over 75%: {agreement > 0.75}")

# %% [markdown]
# The DBM has never seen the DAE's weights. Yet on new digits its own mean field now arrives at
# much the same code.
#
# ## Finetuning: let go
#
# Release $h_-$, and train as in section 3 at a lower rate. Stage 2 and finetuning together get the
# same 1,000 updates as the first model did.

# %%
gently = settings | dict(rate=0.03)
bb.fit(staged, digits.train, updates=300, gradient="plain", monitor=spreads, **gently)

# %% [markdown]
# ## A rival: centring
#
# The paper compares its method with no pretraining and the plain gradient. We add a control: no
# pretraining, but the [centred gradient](03_rbms_and_autoencoders.ipynb), which Montavon and Müller
# (2012) proposed for this same problem.

# %%
centred = bb.DBM(layers, seed=0, scale="fan")
bb.fit(centred, digits.train, updates=1000, gradient="centred", monitor=spreads, **settings)
models = {"none": plain, "sdae_rbm": staged, "centred": centred}

# %%
figure, axes = plt.subplots(1, 3, figsize=(9, 2.9), sharey=True)
for ax, (method, model) in zip(axes, models.items(), strict=True):
    points = [
        point | {"update": point["update"] + 700 * i}
        for i, run in enumerate(model.history)
        for point in run["curve"]
    ]
    for name in ("layer 1", "layer 2", "layer 3"):
        ax.plot([p["update"] for p in points], [p[name] for p in points], label=name)
    ax.set(title=plots.METHOD_NAMES[method], xlabel="update")
axes[1].axvline(700, color="grey", linestyle=":", label="finetuning begins")
axes[0].set(ylabel="spread over images", ylim=(-0.01, 0.5))
figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=4)
plt.show()
for method, model in models.items():
    print(f"{plots.METHOD_NAMES[method]:16}", *(f"≈ {x:.3f}" for x in spreads(model).values()))

# %% [markdown]
# Stage 2 brings all three layers to life, even the third, for which stage 1 gave nothing: it learns
# as the hidden layer of an RBM on the codes. Finetuning keeps most of that. Centring sustains a
# faint second layer, and in a run this short not the third.
#
# Here is the top layer itself, with the validation digits sorted by class. The numbers beneath are
# the paper's test: the accuracy of a logistic regression on each layer's means.

# %%
in_order = digits.valid[digits.valid_labels.argsort(stable=True)]
figure, axes = plt.subplots(1, 3, figsize=(9, 3), sharey=True)
for ax, (method, model) in zip(axes, models.items(), strict=True):
    top = bb.features(model, in_order, sweeps=30)[-1]
    picture = ax.imshow(top.T, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    ax.set_xticks(range(25, 500, 50), range(10))
    ax.set(title=plots.METHOD_NAMES[method], xlabel="500 digits, by class")
axes[0].set_ylabel("unit of the top layer")
figure.colorbar(picture, label="mean-field probability")
plt.show()

seen, unseen = (digits.train[::2], digits.train_labels[::2]), (digits.valid, digits.valid_labels)
accuracy = {method: layer_accuracies(model, seen, unseen) for method, model in models.items()}
for method, scores in accuracy.items():
    cells = [f"layer {l} ≈ {scores[f'mu{l}']:2.0f}%" for l in (1, 2, 3)]
    print(f"{plots.METHOD_NAMES[method]:16}", *cells, sep="  ")
print("without pretraining, the top layer is near chance:", accuracy["none"]["mu3"] < 25)
print("after two stages, it knows the digit:", accuracy["sdae_rbm"]["mu3"] > 60)
print("centring wakes layer 2:", accuracy["centred"]["mu2"] > accuracy["none"]["mu2"] + 20)

# %% [markdown]
# The two blank pictures are blank in different ways. With the plain gradient the top units are
# stuck **on**: weights that carry no signal have grown together into one large bias. Centring
# prevents that, and leaves them undecided. Only after the two stages do the columns differ, and
# differ by class. The paper's Table 6 has the same pattern: 11% for an unpretrained third layer,
# and 84% after these two stages.
#
# Does a livelier top layer make a better model of the pixels?

# %%
for method, model in models.items():
    score = bb.log_likelihood(model, digits.valid, data=digits.train, chains=32, steps=500, seed=0)
    name = plots.METHOD_NAMES[method]
    print(f"{name:16} bound ≈ {score.value:.1f} nats (by reverse AIS ≈ {score.reverse_value:.1f})")

# %% [markdown]
# **Not at this scale.** The three are within ten nats, and centring leads. The first layer does
# nearly all the modelling in so small a DBM, and stage 2 spends part of it on the codes. The paper,
# with larger models and a far lower learning rate, finds the two stages at least 45 nats ahead of
# no pretraining. [The experiments](06_experiments.ipynb) takes up that question.
#
# ## What we found
#
# - From small random weights and with the plain gradient, the upper layers learn next to nothing.
# - Stage 1 borrows a posterior for the even layers. That turns the DBM into an RBM, whose training
#   in stage 2 raises the DBM's bound. Every layer then carries information, and keeps it.
# - Informative layers and a high likelihood are different things. At this scale the two stages
#   bring the first without the second.
#
# **Things to try**
#
# 1. Use `bb.DBN([digits.shape, 50])` as stage 1, trained with `bb.fit`'s defaults.
# 2. Finetune at `rate=0.1`, for longer. Does the top layer fall asleep again?
# 3. Give each model ten times the updates. Does centring reach the top layer? Does the order of
#    the bounds change?
#
# Previous: [RBMs and denoising autoencoders](03_rbms_and_autoencoders.ipynb) ·
# Next: [Swapping the parts](05_swapping_parts.ipynb)
