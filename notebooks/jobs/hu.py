# %% [markdown]
# # Job: a model of Hu et al.
#
# Trains DRBNs and the models that they are compared with, draws their samples (Figures 4 to 6) and
# measures their errors with few labels (Tables 1 and 2). `boltzbook run` executes this notebook and
# fills in the parameters; [joint training](../3_drbn/03_joint_training.ipynb) explains the method.

# %% tags=["parameters"]
tasks = []  # the settings of each task, from the profile
run_dir = "."
profile = ""
commit = ""
device = "cpu"

# %%
import boltzbook as bb
from boltzbook import plots
from boltzbook.experiments import scores
from boltzbook.experiments.work import Job
from boltzbook.training import pretrain_salakhutdinov

plots.use_style()
job = Job(tasks, run_dir, commit, device)

# %% [markdown]
# A DRBN or an RBM is trained in one go. The ShapeBM is a DBM, and is pretrained layer by layer.


# %%
def trained(work):
    spec, seed = work.spec, {"seed": work.spec["seed"]}
    layers, start = [work.data.shape, *spec["hidden"]], spec["start"] | seed
    if spec["kind"] == "shapebm":
        options = work.options(spec["pretraining"], "pretraining") | start
        model = pretrain_salakhutdinov(layers, work.images.to(device), **options)
    else:
        model = bb.RBM(*layers, **start) if spec["kind"] == "rbm" else bb.DRBN(layers, **start)
    options = work.options(spec["training"], "training") | seed
    return bb.fit(model.to(device), work.images, **options)


# %% [markdown]
# A plain classifier sees the labelled images and nothing else. With no hidden layer it is a softmax
# on the pixels; otherwise it is a sigmoid network that starts from random weights.


# %%
def from_scratch(work):
    spec, network = work.spec, None
    if spec["hidden"]:
        layers = [work.data.shape, *spec["hidden"]]
        network = bb.DRBN(layers, seed=spec["seed"], **spec["start"]).to(device)
    last = "finetuned" if network else "frozen_features"
    rows = [row for row in scores.few_labels(work, network) if row["phase"] == last]
    return [row | {"phase": "from_scratch"} for row in rows]


# %% [markdown]
# Each model is saved in float16 and read back before it is scored, so that its figures are those of
# the file.

# %%
for work in job.unfinished():
    if work.spec["kind"] == "classifier":
        work.record(None, from_scratch(work), method="supervised", binarize="none")
        work.finish()
        continue
    model = work.keep(trained(work))
    rows = scores.few_labels(work, model)
    rows += scores.quality(work, scores.draw_samples(work, model, judged=True))
    rows += scores.likelihood(work, model, "trained") if work.scoring["ais"] else []
    work.record(model, rows, method="sh" if work.spec["kind"] == "shapebm" else "pcd")
    work.finish(model)

# %% [markdown]
# ## Results

# %%
job.show()
