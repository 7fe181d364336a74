# %% [markdown]
# # Hidden units
#
# **What does one hidden unit stand for, and does the model need it?**
#
# Both papers use hidden layers as features for a classifier. Here we look at single units in three
# ways: by their weights, by the images that turn them on, and by what the model draws when we
# take control of them. These probes are ours.
#
# *Runs in a few seconds. Needs the shipped models and `mnist5k`; trains nothing.*

# %%
import matplotlib.pyplot as plt

from boltzbook import plots, widgets

plots.use_style()

# %% [markdown]
# ## Three views of a unit
#
# **Its weights.** Let $W_l$ be the weights between layer $l - 1$ and layer $l$, where layer 0 is
# the pixels. A unit $j$ of layer 1 has one weight for each pixel, which makes a picture. A higher
# unit does not touch the pixels, so we multiply its weights down:
#
# $$f_j = \text{column } j \text{ of } W_1 W_2 \cdots W_l \tag{1}$$
#
# That ignores the sigmoids on the way, so above layer 1 it is only a sketch.
#
# **Its favourite images.** We rank 500 digits by the unit's **activity**, its probability of being
# on. That comes from mean field in a DBM, and from one upward pass in a DRBN.
#
# **Its effect.** We run ten chains three times over: freely, with the unit clamped on, and with it
# clamped off. All three use the same random numbers, so only the clamp can part them.

# %% tags=["nbval-ignore-output"]
widgets.unit_explorer()

# %% [markdown]
# The still shows a unit in the first layer of the RBM.

# %%
one = widgets.UnitExplorer("mnist-rbm", layer=1, unit=0, group=1, seed=0, sweeps=30)
one.figure()
plt.show()
print(f"the unit's mean activity on the digits is ≈ {one.activity.mean():.2f}")

# %% [markdown]
# Compare the two top rows with the weights: the unit is most active for ink on its red pixels and
# none on its blue ones. The three rows of samples still look much alike. One unit is a small part
# of what each pixel hears, and the others can make up for it.
#
# ## Many units together
#
# **Group size** clamps the unit together with those whose activity is most correlated with its own.
# We try that in the top layer of the DRBN.

# %%
many = widgets.UnitExplorer("mnist-drbn", layer=3, unit=0, group=50, seed=0, sweeps=30)
many.figure()
plt.show()
print(f"on less off changes a pixel's probability by up to ≈ {many.effect.abs().max():.2f}")

# %% [markdown]
# Now the clamp steers the samples. Held on, the group pulls the chains toward shapes like those in
# the top row, whatever digit they began at. How does the effect grow with the group?

# %%
sizes, effects = (1, 2, 5, 10, 20, 50), []
for size in sizes:
    scene = widgets.UnitExplorer(many.subject, layer=3, unit=0, group=size, seed=0, sweeps=30)
    effects.append(scene.advance().effect.abs().sum().item())
plt.semilogx(sizes, effects, marker="o")
plt.xticks(sizes, sizes)
plt.xlabel("units clamped together, in the DRBN's top layer")
plt.ylabel("|on less off|, summed over pixels")
plt.ylim(bottom=0)
plt.show()
print(f"one unit moves ≈ {effects[0]:.0f} pixels' worth of ink, and fifty ≈ {effects[-1]:.0f}")

# %% [markdown]
# The effect builds up over many units. This is a **distributed** code: no unit means "a seven",
# and a shape is the agreement of many.
#
# ## What we found
#
# - A first-layer unit's weights explain which images excite it.
# - One unit nudges the samples, and a group of like units steers them.
#
# **Things to try**
#
# 1. Go up the layers of `mnist-drbn`. Where do a unit's favourite images most often share a class?
# 2. Look for a unit of `mnist-dbm` whose activity is the same for every image. What use is it?
# 3. In `mnist-conv-drbn`, the slider picks a whole feature map. Why does clamping one map do so
#    much more than clamping one unit?
#
# Previous: [Completion](02_completion.ipynb) · Next: [Inference in slow motion](04_inference.ipynb)
