# %% [markdown]
# # Job: a DBM of Cho et al.
#
# Trains DBMs by the methods of the paper's Table 5, and measures their cells of Tables 1 to 4
# and 6. `boltzbook run` executes this notebook and fills in the parameters;
# [the experiments](../2_two_stage/06_experiments.ipynb) explains the protocol.

# %% tags=["parameters"]
tasks = []  # the settings of each task, from the profile
run_dir = "."
profile = ""
commit = ""
device = "cpu"

# %%
from functools import partial

import boltzbook as bb
from boltzbook import plots
from boltzbook.experiments import scores
from boltzbook.experiments.work import Job
from boltzbook.training import stage_two

plots.use_style()
job = Job(tasks, run_dir, commit, device)

# %% [markdown]
# After an sDAE or a DBN, stage 2 starts from fresh weights. After S&H it starts from that DBM, and
# clamps its even layers (an RBM) or all of them (a fully visible Boltzmann machine).


# %%
def pretrained(work):
    spec = work.spec
    first = work.upstream(spec["stage_one"]) if spec["stage_one"] else None
    if isinstance(first, bb.DBM):
        model = first.copy()
    else:
        layers = [work.data.shape, *spec["hidden"]]
        model = bb.DBM(layers, seed=spec["seed"], scale="fan").to(device)
        model.history += first.history if first else []
    if spec["stage_two"]:
        means = partial(bb.features, first) if spec["method"] == "sh_fvbm" else first
        stage_two(model, work.images, means, **work.options(spec["stage_two"], "stage 2"))
    return model


# %% [markdown]
# The finetuned model is saved in float16 and read back before it is scored, so that its figures
# are those of the file.

# %%
for work in job.unfinished():
    model, method = pretrained(work), work.spec["method"]
    if model.history:
        work.record(model, scores.likelihood(work, model, "after_pretraining"), method=method)
    bb.fit(model, work.images, **work.options(work.spec["finetuning"], "finetuning"))
    model = work.keep(model)
    rows = scores.likelihood(work, model, "after_finetuning")
    rows += scores.probes(work, model) if work.scoring["probes"] else []
    work.record(model, rows, method=method, phase="after_finetuning")
    scores.draw_samples(work, model)
    work.finish(model)

# %% [markdown]
# ## Results

# %%
job.show()
