"""A scene is all that a widget computes and shows, with no widget in it."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Self

from matplotlib.figure import Figure

from boltzbook.errors import require_count
from boltzbook.widgets.frames import Frame
from boltzbook.widgets.still import as_figure


class Scene(ABC):
    """Works toward `sweeps` in small pieces, so that a control never waits for a long run.

    What it shows after a given number of sweeps does not depend on how the work was cut up.
    """

    def __init__(self, sweeps: int) -> None:
        require_count("sweeps", sweeps, least=0)
        self.sweeps = sweeps  # raise it to go on
        self.done = -1  # sweeps so far, or -1 while getting ready

    @abstractmethod
    def work(self) -> Iterator[None]:
        """Get ready, then sweep for ever, counting in `done` and pausing after each small piece."""

    @abstractmethod
    def draw(self) -> Frame:
        """The frame of a scene that is ready."""

    @property
    def busy(self) -> bool:
        return self.done < self.sweeps

    def advance(self, seconds: float = math.inf) -> Self:
        """Work for about this long, or until `sweeps` are done."""
        end = time.monotonic() + seconds
        while self.busy:
            next(self._pieces)
            if time.monotonic() >= end:
                break
        return self

    def frame(self) -> Frame:
        """What there is to see so far."""
        return self.draw() if self.done >= 0 else Frame("Getting the images ready…")

    def figure(self) -> Figure:
        """Finish the work, and draw the last frame with matplotlib."""
        return as_figure(self.advance().frame())

    @cached_property
    def _pieces(self) -> Iterator[None]:
        return self.work()
