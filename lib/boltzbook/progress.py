"""The progress bar of training and of the pipeline."""

from threading import RLock

from tqdm.auto import tqdm


class Progress(tqdm):
    """tqdm's own lock is a semaphore, whose helper process warns of a leak after a kill."""


Progress.set_lock(RLock())
