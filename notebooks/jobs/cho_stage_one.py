# %% [markdown]
# # Job: stage 1 of Cho et al.
#
# Trains what a DBM is later started from, once for all the methods that share it.
# `boltzbook run` executes this notebook and fills in the parameters;
# [the two stages](../2_two_stage/04_two_stages.ipynb) explains the method.

# %% tags=["parameters"]
tasks = []  # the settings of each task, from the profile
run_dir = "."
profile = ""
commit = ""
device = "cpu"

# %%
import torch

import boltzbook as bb
from boltzbook import plots
from boltzbook.experiments.work import Job
from boltzbook.training import pretrain_salakhutdinov

plots.use_style()
job = Job(tasks, run_dir, commit, device)

# %% [markdown]
# A stack of denoising autoencoders (sDAE) or a deep belief network (DBN) has only the DBM's even
# layers. Salakhutdinov and Hinton's scheme (S&H) pretrains every layer, and gives a DBM.


# %%
def stage_one(work):
    spec = work.spec
    layers, options = [work.data.shape, *spec["hidden"]], work.options(spec["training"], "stage 1")
    if spec["kind"] == "sh":
        return pretrain_salakhutdinov(layers, work.images.to(device), **options)
    stack = {"sdae": bb.DAE, "dbn": bb.DBN}[spec["kind"]](layers, seed=options["seed"])
    return bb.fit(stack.to(device), work.images, **options)


# %%
for work in job.unfinished():
    model = work.keep(stage_one(work), torch.float32)
    work.picture("filters", plots.show_filters(model, 10, title=str(model)))
    work.finish(model)

# %% [markdown]
# ## Results

# %%
job.show()
