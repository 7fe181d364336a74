# %% [markdown]
# # Job: a model by the modern recipe
#
# Trains RBMs and DBMs in ways that the papers did not, and measures their likelihoods.
# `boltzbook run` executes this notebook and fills in the parameters;
# [beyond the papers](../5_explore/07_beyond_the_papers.ipynb) explains the recipe.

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
from boltzbook.training import add_layer, stage_two

plots.use_style()
job = Job(tasks, run_dir, commit, device)

# %% [markdown]
# Most models start from small random weights. A grown one starts as another task's model with
# one more layer, and a two-stage start has a DBN as its stage 1.


# %%
def trained(work):
    spec, seed = work.spec, {"seed": work.spec["seed"]}
    layers, start = [work.data.shape, *spec["hidden"]], spec["start"] | seed
    if "grown_from" in spec:
        model = add_layer(work.upstream(work.task["base"]), layers[-1], work.images, **start)
    else:
        model = bb.RBM(*layers, **start) if len(layers) == 2 else bb.DBM(layers, **start)
        model = model.to(device)
    if spec["stage_one"]:
        first = bb.DBN(layers[::2], **seed).to(device)
        bb.fit(first, work.images, **work.options(spec["stage_one"], "stage 1") | seed)
        model.history += first.history
        stage_two(model, work.images, first, **work.options(spec["stage_two"], "stage 2") | seed)
    return bb.fit(model, work.images, **work.options(spec["training"], "training") | seed)


# %% [markdown]
# Each model is saved in float16 and read back before it is scored, so that its figures are those of
# the file.

# %%
for work in job.unfinished():
    model = work.keep(trained(work))
    rows = scores.likelihood(work, model, "trained")
    rows += scores.checks(work, model) if work.scoring["checks"] else []
    work.record(model, rows, method=model.kind)
    scores.draw_samples(work, model)
    work.finish(model)

# %% [markdown]
# ## Results

# %%
job.show()
