# %% [markdown]
# # Completion
#
# **Given part of an image, what does the model think the rest looks like?**
#
# None of our models was trained to fill in images. But a model of whole images is also a model of
# any part given the rest, so you can hide or draw what you like and ask.
#
# *Runs in a few seconds. Needs the shipped models and `mnist5k`; trains nothing.*

# %%
import matplotlib.pyplot as plt

from boltzbook import plots, widgets

plots.use_style()

# %% [markdown]
# ## Holding pixels
#
# Split the pixels $v$ into the known ones $v_K$ and the unknown ones $v_U$. We want samples from
#
# $$p(v_U \mid v_K) = \frac{p(v_U, v_K)}{\sum_{v_U'} p(v_U', v_K)} \tag{1}$$
#
# The sum is out of reach, but Gibbs sampling never needs it. Run the usual chain, and **clamp**
# the known pixels: put them back after every sweep. In an RBM or a DBM, the chain then converges
# to Eq. 1. A DRBN has no joint energy, so for it the same recipe is a heuristic of ours.
#
# Draw on the large picture with the mouse. The chains start again when you let go.
#
# | tool | makes a pixel | shown as |
# |---|---|---|
# | pen | known, and on | white |
# | background | known, and off | black |
# | eraser | unknown | blue |

# %% tags=["nbval-ignore-output"]
widgets.completion()

# %% [markdown]
# In the still, the DRBN sees the top half of a digit.

# %%
digit = widgets.Completion("mnist-drbn", image=1, hide="bottom half", seed=0, sweeps=100)
digit.figure()
plt.show()
print(
    "the known pixels are as given:",
    (digit.probabilities == digit.given)[:, digit.known[0]].all().item(),
)
print(f"≈ {digit.disputed} unknown pixels are on in some completions and off in others")

# %% [markdown]
# The amber strokes take up where the white ones stop, and each chain finishes them in its own way.
# Their mean is a blur. A network trained to minimise squared error would give that blur; a
# generative model gives the alternatives that it is made of.
#
# ## What is left open
#
# With everything hidden, Eq. 1 is $p(v)$ itself. We count the pixels on which the 12 chains
# disagree, for three masks.

# %%
rows = {}
for part in ("middle", "bottom half", "everything"):
    scene = widgets.Completion("mnist-drbn", image=1, hide=part, seed=0, sweeps=100).advance()
    rows[f"hidden:\n{part}"] = scene.probabilities
    print(f"{part}: {(~scene.known).sum()} pixels unknown, ≈ {scene.disputed} in dispute")
caption = f"Probabilities after 100 sweeps; unknown pixels start off. {scene.subject.origin}"
plots.show_rows(rows, (28, 28), caption=caption)
plt.show()

# %% [markdown]
# Known pixels tie the chains to a family of shapes, and which ones are known matters as much as
# how many: the small square in the middle holds most of a digit's ink. With none known, the chains
# go their own ways.
#
# ## Horses
#
# The silhouettes and the horses do not ship with the book, so for those models the image to
# complete is one of the model's own samples. That is an easier task than a real horse would be.

# %%
horse = widgets.Completion("horses-drbn", image=0, hide="bottom half", seed=0, sweeps=100)
horse.figure()
plt.show()
print(f"≈ {horse.disputed} unknown pixels are in dispute")

# %% [markdown]
# The model continues the body downward. Where the mean is neither blue nor amber, the top half
# leaves the pose open. To complete real horses, pass them in:
# `widgets.completion("horses-drbn", images=bb.load_dataset("horses").test)`.
#
# ## What we found
#
# - Clamping turns a sampler into a tool for completion, with any mask and no more training.
#   `bb.inpaint(model, x, known)` does the same for whole arrays.
# - The spread among chains shows what the known pixels leave open. Chains that all agree may
#   instead be stuck, since they all start from the same blank.
#
# **Things to try**
#
# 1. Hide everything, and draw one short stroke. How few pixels make every chain draw a 0?
# 2. Draw something that is no digit, such as a cross. What does the model make of it?
# 3. Give `mnist-dbm` and `mnist-drbn` the same half digit and press **Play**. Whose chains move?
#
# Previous: [Live chains](01_live_chains.ipynb) · Next: [Hidden units](03_units.ipynb)
