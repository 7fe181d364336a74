# %% [markdown]
# # Live chains
#
# **What does a Boltzmann machine do between one sample and the next?**
#
# A printed sample is the last frame of a film. Here you run the film: first one Gibbs chain with
# every layer in view, then four models from the same noise. Hu et al. compare their models'
# samples in a like way, in their Figure 4.
#
# The widgets need a running notebook: choose **Run ▸ Run All Cells** in JupyterLab. Each is
# followed by a still picture of the same thing, for those who only read.
#
# *Runs in a few seconds. Needs the shipped models and `mnist5k`; trains nothing.*

# %%
import matplotlib.pyplot as plt
import torch

from boltzbook import plots, widgets

plots.use_style()

# %% [markdown]
# ## One chain
#
# A **sweep** redraws every unit, a layer at a time. A unit adds its bias to the weights from those
# of its neighbours that are on, and this input $a$ sets its chance of being on:
#
# $$p(\text{on}) = \sigma(a / T), \qquad \sigma(x) = \frac{1}{1 + e^{-x}} \tag{1}$$
#
# The **temperature** $T$ is 1 for the model as it was trained. A higher one makes each unit more
# like a fair coin, and a lower one makes it follow the sign of its input.
#
# Press **Play**, and move the temperature while the chain runs. **Step size** is the number of
# sweeps between two pictures.

# %% tags=["nbval-ignore-output"]
widgets.live_chain()

# %% [markdown]
# The still shows the deep restricted Boltzmann network (DRBN) after 110 sweeps.

# %%
chain = widgets.LiveChain("mnist-drbn", begin="noise", temperature=1.0, seed=0, sweeps=110)
chain.figure()
plt.show()
first, last = chain.trail[0].mean(), chain.trail[-1].mean()
print(f"share of ink: ≈ {first:.2f} in the noise, ≈ {last:.2f} at the end")

# %% [markdown]
# In the strip at the bottom, the coin flips turn into strokes on a dark ground. The hidden layers
# look like noise even then, because their units have no order: neighbours in the picture have
# nothing to do with each other.
#
# ## Temperature
#
# How much does a chain move? We start the deep Boltzmann machine (DBM) at one digit, at four
# temperatures, and show every tenth sweep.

# %%
trails = {}
for T in (0.5, 1.0, 1.5, 3.0):
    chain = widgets.LiveChain("mnist-dbm", begin="image", image=0, temperature=T, sweeps=110)
    trails[f"T = {T}"] = torch.cat(list(chain.advance().trail))
caption = f"The digit, then the pixels' probabilities at every tenth sweep. {chain.subject.origin}"
plots.show_rows(trails, (28, 28), caption=caption)
plt.show()
for name, trail in trails.items():
    undecided = ((trail[1:] > 0.1) & (trail[1:] < 0.9)).sum(1).float().mean()
    print(f"{name}: ≈ {undecided:.0f} of 784 pixels have a probability between 0.1 and 0.9")

# %% [markdown]
# The cold chain is sharp and keeps to one shape. The hottest has forgotten its start, but no longer
# draws digits. A sampler would like the freedom of the one and the accuracy of the other:
# [tempering](04_inference.ipynb) gets both by moving between temperatures.
#
# ## Four models, one noise
#
# These models differ in what a sweep is:
#
# | model | one sweep |
# |---|---|
# | RBM | the pixels given the hidden layer, then the hidden layer given the pixels |
# | DBM | the even layers, then the odd; a middle layer hears both its neighbours at once |
# | DRBN | up through every layer, then down; a layer hears only the one that was drawn before it |
# | convolutional DRBN | the same, with each filter shared among all positions |
#
# Every column starts from one image of coin flips. Drag the slider: the first few sweeps do the
# most. After a long jump the picture catches up while you watch, and going back is instant.

# %% tags=["nbval-ignore-output"]
widgets.side_by_side()

# %%
race = widgets.SideBySide(chains=10, seed=0, sweeps=200)
race.figure()
plt.show()
for model, early, late in zip(race.subjects, race.seen[100], race.seen[200], strict=True):
    moved = ((early > 0.5) != (late > 0.5)).sum(1).float().mean()
    print(f"{model.name}: ≈ {moved:.0f} pixels of a chain differ between sweeps 100 and 200")
digits = chain.subject.images
print(f"two unrelated digits differ in {(digits[1:] != digits[:-1]).sum(1).float().mean():.0f}")

# %% [markdown]
# The same noise leads each model somewhere else. The printed numbers say how far a chain travels
# in 100 sweeps. A number well below that for unrelated digits marks a
# chain that is staying in one **mode**, one valley of the energy. These models differ in size and
# training as well as in kind, so this is no ranking; the
# [results on MNIST](../4_results/mnist.ipynb) measure sample quality.
#
# ## What we found
#
# - A chain leaves the noise quickly. Going from one digit to another takes much longer.
# - Temperature trades the look of a sample against the freedom to move.
#
# **Things to try**
#
# 1. Find the lowest temperature at which `mnist-dbm` changes digit within 200 sweeps.
# 2. Run `mnist-conv-drbn` and watch layer 1, in which each tile maps where one filter fires.
# 3. Compare a model of your own with ours:
#    `widgets.side_by_side(["mnist-dbm", "my-model.safetensors"])`.
#
# Previous: [Scorecard](../4_results/scorecard.ipynb) · Next: [Completion](02_completion.ipynb)
