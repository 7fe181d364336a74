# %% [markdown]
# # DRBNs on MNIST
#
# **Do DRBNs draw good digits, and do their features help when labels are scarce?**
#
# Section 4.1 of Hu et al. asks both. We repeat its two experiments in small, on the shipped models.
# The measurements on held-out data are in [the results](../4_results/mnist.ipynb).
#
# *Runs in about fifteen seconds. Needs only `mnist5k` and the shipped models.*

# %%
import matplotlib.pyplot as plt
import torch

import boltzbook as bb
from boltzbook import plots, widgets
from boltzbook.evaluation.probes import few_label_errors
from boltzbook.evaluation.quality import nearest, sample_quality

plots.use_style()
data = bb.load_dataset("mnist5k", binarize="none")

# %% [markdown]
# The paper trains an RBM with 1,000 hidden units, dense DRBNs with 500-1000 and 500-500-1000, and
# [the convolutional DRBN](04_convolution.ipynb), all on 50,000 images. These are the shipped ones.

# %%
names = {"RBM": "mnist-rbm", "dense DRBN": "mnist-drbn", "conv DRBN": "mnist-conv-drbn"}
models = {label: bb.pretrained(name) for label, name in names.items()}
for label, model in models.items():
    weights, updates = sum(w.numel() for w in model.weights), model.history[-1]["updates"]
    print(f"{label:11}{model!s:32}{weights:10,} weights, {updates:,} updates")

# %% [markdown]
# ## Samples (Figure 4)
#
# Each chain starts from noise. As in the paper, we show the pixels' probabilities on the last way
# down, which look smoother than sampled pixels. The paper runs 10,000 steps, and we run 300.

# %%
samples = {label: bb.sample(model, 60, steps=300, seed=0) for label, model in models.items()}
caption = "Visible probabilities of the first 14 chains, 300 steps from noise."
plots.show_rows({label: s[:14] for label, s in samples.items()}, data.shape, caption=caption)
plt.show()
for label, s in samples.items():
    print(
        f"{label}: ≈ {((s > 0.1) & (s < 0.9)).sum(1).float().mean():.0f} undecided pixels an image"
    )

# %% [markdown]
# The paper finds the RBM's digits blurred or broken, the dense DRBNs' sharper, and the
# convolutional one's a little less coherent. The count of pixels with a probability between 0.1 and
# 0.9 measures the blur. Move the slider below to see how soon each chain finds a digit.

# %% tags=["nbval-ignore-output"]
widgets.side_by_side(models)

# %% [markdown]
# The eye is easily pleased, so we add two numbers of our own. **Precision** is the share of samples
# that lie near a real digit, and **recall** the share of real digits that lie near a sample. Real
# digits, judged the same way, are the yardstick. Here they may be digits that the models were
# trained on.

# %%
real = data.valid[torch.linspace(0, 499, 60).long()]
for label, images in (samples | {"real digits": real, "noise": bb.Rng(0).uniform(60, 784)}).items():
    score = sample_quality(images, data.test, data.train)
    print(f"{label}: precision ≈ {score['precision']:.2f}, recall ≈ {score['recall']:.2f}")

# %% [markdown]
# Even real digits fall short of 1, and with 60 samples gaps under 0.1 are chance. Each number can
# be fooled. A precision above that of real digits only means smooth, typical samples. And noise has
# a high recall, because "near" is measured against the gaps between the samples, which are huge. A
# good model needs both.
#
# A model could also score well by copying. So we look up each sample's nearest neighbour.

# %%
drawn = samples["dense DRBN"]
distance, row = nearest(drawn, data.train)
pairs = {"dense DRBN": drawn[:14], "nearest of\n4,000 digits": data.train[row[:14]]}
plots.show_rows(pairs, data.shape, caption=f"Above, the same samples as before. {data.credit}.")
plt.show()
yardstick = nearest(real, data.train)[0].mean()
print(f"pixels that differ: samples ≈ {distance.mean():.0f}, other real digits ≈ {yardstick:.0f}")

# %% [markdown]
# A copy would be at a distance near zero. The samples are dozens of pixels away, as other real
# digits are.
#
# ## Few labels (Table 1)
#
# The models have never seen a label. If their top layers have found what matters about a digit, a
# linear classifier on them should need few labels. The paper trains a softmax on the top layer,
# with all the rest frozen. We take that layer's means, from one upward pass with no sampling.
#
# The test images below have new labels, but the models may have seen their pixels. The paper tests
# on 10,000 unseen images, and averages over ten draws of labels where we take two.

# %%
labelled = data.train, data.train_labels
test = torch.cat([data.valid, data.test]), torch.cat([data.valid_labels, data.test_labels])
protocol = {"seeds": (0, 1), "softmax_updates": 300, "softmax_rate": 0.01}


def mean_errors(model, n_labels, **more):
    errors = few_label_errors(model, labelled, test, n_labels, **protocol, **more)
    return {phase: sum(draws) / len(draws) for phase, draws in errors.items()}


counts = [100, 600, 3000]
frozen = {
    label: [mean_errors(model, n)["frozen_features"] for n in counts]
    for label, model in (models | {"pixels": None}).items()
}

# %%
for label, errors in frozen.items():
    plt.semilogx(counts, errors, "o-", label=label)
plt.xticks(counts, counts)
plt.minorticks_off()
plt.gca().set(xlabel="labelled images", ylabel="error, %", ylim=(0, None))
plt.legend()
plt.show()
print(
    "with 600 labels:", ", ".join(f"{label} ≈ {errors[1]:.1f}%" for label, errors in frozen.items())
)
print("the dense DRBN beats the pixels:", frozen["dense DRBN"][1] < frozen["pixels"][1] - 1)

# %% [markdown]
# The same classifier errs less on the DRBN's features than on pixels. The paper's errors with 600
# labels are 13.31% for its plain classifier, 9.15% for the RBM, 7.45% for the three-layer DRBN and
# 6.94% for the convolutional one. Our 1,000 test images cannot rank models within two points.
#
# ## Finetuning (Table 2)
#
# The upward pass is an ordinary sigmoid network. So the second phase backpropagates through all of
# it, with the same labels and a smaller learning rate.

# %%
tuned = mean_errors(models["dense DRBN"], 600, finetune_updates=60, finetune_rate=1e-4)
print(
    f"600 labels: frozen ≈ {tuned['frozen_features']:.1f}%, finetuned ≈ {tuned['finetuned']:.1f}%"
)
print("they are within two points:", abs(tuned["frozen_features"] - tuned["finetuned"]) < 2)

# %% [markdown]
# Little changes, as in the paper, whose error goes from 7.45% to 7.26%. Its authors conclude that
# the features were nearly the best possible already. But 600 labels can teach so many weights very
# little, and with 6,000 their own error falls from 4.67% to 3.29%, which is by 30%.
#
# ## What we found
#
# - A DRBN turns noise into digits, and they are not copies of the ones that we searched.
# - Its top layer, learned with no labels, is a better input for a classifier than the pixels.
# - Whether it beats an RBM is a finer question: see the [scorecard](../4_results/scorecard.ipynb).
#
# **Things to try**
#
# 1. Sample for 10,000 steps, as the paper does. Does recall rise, or do the chains gather on a few
#    digits?
# 2. Classify from an untrained `bb.DRBN([784, 500, 1000], scale=0.1)`. How much of the gain comes
#    from width alone?
#
# Previous: [Convolution](04_convolution.ipynb) · Next: [Horses](06_horses.ipynb)
