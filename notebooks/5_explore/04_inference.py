# %% [markdown]
# # Inference in slow motion
#
# **What happens inside one update of a deep Boltzmann machine?**
#
# A DBM's gradient has two halves, and each needs an approximation (Cho et al., section 3): mean
# field for the hidden units given an image, and tempered sampling for the model's own states.
# [Training a DBM](../2_two_stage/02_training.ipynb) derives both. Here you step through them, in a
# trained model whose weights stay fixed.
#
# *Runs in a few seconds. Needs the shipped models and `mnist5k`; trains nothing.*

# %%
import matplotlib.pyplot as plt
import numpy as np

from boltzbook import plots, widgets

plots.use_style()

# %% [markdown]
# ## Mean field, sweep by sweep
#
# Given an image $v$, mean field treats the hidden units as independent. Their probabilities of
# being on are the **means** $\mu_l$, one vector for each layer $l$, with $\mu_0 = v$. A sweep
# updates each hidden layer from its neighbours, through the weights $W$, the biases $b$ and the
# sigmoid $\sigma$; the top layer has no last term:
#
# $$\mu_l \leftarrow \sigma(b_l + \mu_{l-1} W_l + \mu_{l+1} W_{l+1}^\top) \tag{1}$$
#
# Each update is the best that its layer can do for a lower **bound**, made of the energy $E$ at the
# means and their entropy $H$. The partition function $Z$ does not depend on the image or the means:
#
# $$-E(v, \mu) + H(\mu) \le \log p(v) + \log Z \tag{2}$$
#
# Press **Step**, and watch the first sweeps.

# %% tags=["nbval-ignore-output"]
widgets.mean_field_steps()

# %%
steps = widgets.MeanFieldSteps("mnist-dbm", image=0, begin="random means", seed=0, sweeps=30)
steps.figure()
plt.show()
gains = np.diff(steps.bounds)
print("no sweep lowers the bound, beyond rounding:", gains.min() > -0.01)
print(f"the first sweep gains ≈ {gains[0]:.0f} nats, and the other 29 ≈ {gains[1:].sum():.1f}")

# %% [markdown]
# The first sweep does most of the work. The right-hand chart shows that some means go on moving
# after the bound looks flat. Most means end near black or white, and layer 1 alone is enough to
# redraw the digit.
#
# Climbing finds a local maximum, which may depend on the start. We try ten random starts.

# %%
ends = [
    widgets.MeanFieldSteps(steps.subject, image=0, seed=seed, sweeps=30).advance().bounds[-1]
    for seed in range(10)
]
print(f"the best and the worst of the ten bounds are ≈ {np.ptp(ends):.2f} nats apart")

# %% [markdown]
# Each of them is a true bound, so the highest is the most useful.
#
# ## CAST's walk through the temperatures
#
# Coupled adaptive simulated tempering (CAST; Salakhutdinov, 2010) keeps two sets of chains.
# **Slow** chains sample the model. **Fast** ones sample $p(x) \propto e^{-\beta E(x)}$, where $x$
# is the state of all layers. An **inverse temperature** $\beta$ below 1 flattens the distribution,
# and there are 21 levels $\beta_k$ of it. After each sweep, a fast chain at level $k$ proposes a
# neighbouring level $k'$, and moves there with probability
#
# $$\min\left(1,\; e^{-(\beta_{k'} - \beta_k) E(x) \,+\, g_k - g_{k'}}\right) \tag{3}$$
#
# Each level's **weight** $g_k$ grows whenever it is visited, which pushes chains on to the others.
# Press **Play**, and then try fixed weights.

# %% tags=["nbval-ignore-output"]
widgets.cast_walk()

# %%
walk = widgets.CastWalk("mnist-dbm", hottest=0.9, adaptive=True, seed=0, sweeps=400)
walk.figure()
plt.show()
print(f"the hottest 10 levels of 21 get ≈ {walk.shares[11:].sum():.0f}% of the visits")

# %% [markdown]
# The chains roam over the whole range, and the visits are spread about evenly. The range is narrow,
# so the fast chains still look like the slow ones. But every barrier between two shapes is up to a
# tenth lower for them, and the chance of crossing one is exponential in its height.
#
# Are the weights needed? We hold them at zero.

# %%
fixed = widgets.CastWalk(walk.subject, hottest=0.9, adaptive=False, seed=0, sweeps=400).advance()
for name, scene in {"adaptive weights": walk, "fixed weights": fixed}.items():
    plt.plot(scene.betas, scene.shares, marker="o", label=name)
plt.xlabel("inverse temperature β")
plt.ylabel("% of the fast chains' visits")
plt.legend()
plt.show()
print(f"with fixed weights, ≈ {np.sort(fixed.shares)[-3:].sum():.0f}% go to 3 levels of 21")

# %% [markdown]
# Without the weights, the chains collect at one end. The energy stays far from zero, so
# the first term in Eq. 3 keeps favouring the same direction. The weights learn to cancel it.
#
# ## What we found
#
# - Mean field never lowers the bound, and gains nearly all that it will in a few sweeps.
# - CAST's fast chains visit all temperatures only because the weights adapt.
#
# **Things to try**
#
# 1. Choose `mnist-rbm` in the first widget. Why is one sweep enough?
# 2. Start mean field from an upward pass. Does it end higher than from random means?
# 3. Set the lowest β to 0.5. Do the fast chains still come back to β = 1 as digits?
#
# Previous: [Hidden units](03_units.ipynb) · Next: [Results explorer](05_results_explorer.ipynb)
