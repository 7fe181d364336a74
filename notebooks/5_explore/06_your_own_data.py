# %% [markdown]
# # Your own data
#
# **How do I train on my own shapes, and how do I know that it worked?**
#
# Neither paper covers this, so the choices here are ours. We go from a folder of images to a
# trained model, a held-out score and samples, and then give the model's features to scikit-learn.
#
# *Runs in about 15 seconds. Needs no data: it draws some, unless you name your own below.*

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageDraw
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import boltzbook as bb
from boltzbook import plots
from boltzbook.evaluation import independent_pixels
from boltzbook.evaluation.quality import nearest

plots.use_style()

# %% [markdown]
# ## Name your files
#
# Set `path` to a folder of images, or to a `.npy`, `.npz`, `.mat`, idx, CSV or TSV file.
# [The manual](../../docs/data.md#your-own-files) lists the other options that `reading` can hold.

# %% tags=["parameters"]
path = None  # such as "~/my_shapes"
side = 16  # images are resized to side x side
reading = {"threshold": 0.5, "invert": True}  # invert: for dark shapes on a light ground
hidden = [64, 32]
updates = 1500

# %% [markdown]
# With no path we draw 600 boxes and ellipses. Like many real collections, they are dark on white
# and come in several sizes.

# %%
scratch = tempfile.TemporaryDirectory()
drawn, rng = Path(scratch.name, "shapes"), np.random.default_rng(0)
drawn.mkdir()
is_round = np.arange(600) % 2 == 1
for n in range(600):
    size = [48, 64, 80][n % 3]
    image = Image.new("L", (size, size), "white")
    corners = size * np.concatenate([rng.uniform(0.02, 0.3, 2), rng.uniform(0.7, 0.98, 2)])
    pen = ImageDraw.Draw(image)
    (pen.ellipse if is_round[n] else pen.rectangle)(corners.tolist(), fill="black")
    image.save(drawn / f"shape {n:03}.png")

# %% [markdown]
# ## Read them, and look
#
# `read_data` does not guess. Given this folder and nothing else, it says what it needs to know.

# %%
try:
    bb.read_data(drawn)
except bb.BoltzbookError as error:
    print(str(error).replace(str(drawn), drawn.name))

# %% [markdown]
# Resizing leaves grey edges, and a likelihood needs pixels that are 0 or 1, hence the threshold.
# Always look at what the model will see.

# %%
x = bb.read_data(path or drawn, size=side, **reading)
plots.show_images(x[:30], (side, side), title="The first rows, as read")
plt.show()
print(f"{len(x)} rows of {x.shape[1]} pixels, of which {x.mean():.0%} are on")

# %% [markdown]
# The shapes should be white (1) on black (0). If yours are not, change `invert`.
#
# ## Hold some out, and train
#
# A model can learn a few hundred images by heart, so we keep a fifth of them from it. Near
# duplicates, such as the frames of one video, belong on the same side of this split.

# %%
order = bb.Rng(0).permutation(len(x))
held_out, train = x[order[: len(x) // 5]], x[order[len(x) // 5 :]]

model = bb.DBM([(side, side), *hidden], seed=0)
checkpoint = Path(scratch.name, "shapes.safetensors")  # name a lasting file to keep the model
bb.fit(model, train, updates=updates, seed=0, checkpoint=checkpoint, progress=False)
chosen = model.history[-1]["settings"]
print(f"{model} on {len(train)} rows: rate {chosen['rate']}, decay {chosen['weight_decay']}")

# %% [markdown]
# For once we left the settings to `fit`, which suits the rate to the model's size and the weight
# decay to the number of rows. With a checkpoint you can interrupt training at any time: the same
# call goes on from there.
#
# ## Did it work?
#
# The yardstick is a model of **independent pixels**, each on as often as in the training rows. A
# DBM's score is a lower bound on the mean of $\log p(v)$, with $\log Z$ from
# [AIS](../1_foundations/03_log_z.ipynb). Nearer to zero is better.

# %%
log_z = bb.log_partition(model, "ais", chains=64, steps=2000, data=train, seed=0)
baseline = independent_pixels(train, held_out)
seen, new = (bb.log_likelihood(model, rows, log_z=log_z).value for rows in (train, held_out))
print(f"independent pixels, held out: {baseline:.1f} nats")
print(f"DBM, held out ≈ {new:.1f} nats; training rows ≈ {seen:.1f} nats")
print(f"AIS forward and in reverse differ by ≈ {abs(log_z.value - log_z.reverse_value):.1f} nats")
print("It beats independent pixels:", new > baseline)

# %% [markdown]
# On the drawn shapes the DBM needs about a third of the nats of independent pixels. If the two
# passes of AIS differ by more than a nat or two, give it more steps. If the training rows score far
# better than the held-out ones, raise `weight_decay` or use fewer hidden units.
#
# A score does not show whether samples are copies, so we put each above its nearest training image.

# %%
samples = bb.sample(model, 100, steps=500, seed=0)
distance, row = nearest(samples, train)
pairs = {"samples": samples[:10], "nearest\ntraining image": train[row[:10]]}
caption = "Visible probabilities of the first 10 chains, each run for 500 Gibbs steps from noise."
plots.show_rows(pairs, (side, side), caption=caption)
plt.show()
print(f"pixels from the nearest training image: samples ≈ {distance.mean():.1f}")
print(f"held-out images: {nearest(held_out, train)[0].mean():.1f}")

# %% [markdown]
# The samples are boxes and ellipses, with soft edges. A model that copied would be near 0 pixels
# from its training images. This one is nearly as far from them as real held-out images are.
#
# ## Features for scikit-learn
#
# `BoltzmannTransformer` stands where `BernoulliRBM` would. This needs labels, so it uses the drawn
# shapes whatever your path: round, or not?

# %%
shapes = bb.read_data(drawn, size=16, threshold=0.5, invert=True).numpy()
features = bb.BoltzmannTransformer(64, model="rbm", updates=500, random_state=0)
for name, steps in {"RBM features": [features, StandardScaler()], "raw pixels": []}.items():
    pipeline = make_pipeline(*steps, LogisticRegression(max_iter=2000))
    accuracy = pipeline.fit(shapes[:400], is_round[:400]).score(shapes[400:], is_round[400:])
    print(f"{name}: right on ≈ {accuracy:.0%} of 200 new shapes; beats chance: {accuracy > 0.6}")

# %% [markdown]
# Here the pixels win. The RBM spends its units on where a shape is and how large, which is most of
# the image, while the label lies in a few corner pixels. So always try the pixels too. The pipeline
# also works with `clone` and `GridSearchCV`.
#
# ## The same from a shell
#
# ```sh
# boltzbook train train/ --size 16 --threshold 0.5 --invert --hidden 64 32 --out m.safetensors
# boltzbook evaluate m.safetensors held_out/ --size 16 --threshold 0.5 --invert
# boltzbook sample m.safetensors --out samples.png
# ```
#
# [Commands](../../docs/commands.md) has their options.
#
# ## What we found
#
# Reading, training and scoring take one call each. To trust the result, look at the rows as they
# were read, compare a held-out score with independent pixels, and check that samples are new.
#
# **Things to try**
#
# 1. Train on `train[:50]` with `weight_decay=0`, and watch the two scores move apart.
# 2. Use `bb.DRBN` in place of `bb.DBM`. It has no likelihood, so skip that cell and judge its
#    samples.
# 3. Hide the right half of a held-out shape, and complete it with `bb.inpaint`.
#
# Previous: [Results explorer](05_results_explorer.ipynb) ·
# Next: [Beyond the papers](07_beyond_the_papers.ipynb)
