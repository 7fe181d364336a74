# %% [markdown]
# # Job: a data set and its baselines
#
# What would a model score if it had learned nothing, and what if it were perfect? For each data
# set this job draws some training images and measures both ends of the scale.
# `boltzbook run` executes it and fills in the parameters.

# %% tags=["parameters"]
tasks = []  # the settings of each task, from the profile
run_dir = "."
profile = ""
commit = ""
device = "cpu"

# %%
from boltzbook import plots
from boltzbook.evaluation import independent_pixels
from boltzbook.experiments import scores
from boltzbook.experiments.grid import JUDGED
from boltzbook.experiments.work import Job

plots.use_style()
job = Job(tasks, run_dir, commit, device)

# %% [markdown]
# The floor for a likelihood is a model of independent pixels. The yardstick for sample quality is
# a set of real validation images, judged as if they were samples.

# %%
for work in job.unfinished():
    data = work.data
    shown = data.train[:: len(data.train) // 30][:30]
    title = f"{data.name}: training images"
    work.picture("montage", plots.show_images(shown, data.shape, title=title, caption=data.credit))
    floor = {"metric": "test_loglik_nats", "value": independent_pixels(data.train, data.test)}
    work.record(None, [floor], arch="independent_pixels", estimator="exact", settled=True)
    real = data.valid[:: len(data.valid) // JUDGED[data.name]][: JUDGED[data.name]]
    work.record(None, scores.quality(work, real), arch="real_images")
    work.finish()

# %% [markdown]
# ## Results

# %%
job.show()
