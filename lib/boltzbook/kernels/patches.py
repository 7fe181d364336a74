"""Cutting images into patches and adding patches back: with a product between, a convolution."""

from functools import lru_cache

import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

_FEW = 100_000  # patch entries, below which the simplest way is also the fastest


def patch_index(image: tuple[int, ...], size: tuple[int, int], stride: tuple[int, int]) -> Tensor:
    """The pixel under each place of each patch: (positions, height * width of a patch)."""
    pixels = torch.arange(image[0] * image[1]).view(image[:2])
    patches = pixels.unfold(0, size[0], stride[0]).unfold(1, size[1], stride[1])
    return patches.reshape(-1, size[0] * size[1]).contiguous()


def cut_patches(x: Tensor, index: Tensor, channels: int) -> Tensor:
    """(N, pixels * channels) -> (N * positions, patch pixels * channels)."""
    n, places = len(x), index.view(-1)
    if channels > 1:
        cut = x.reshape(n, -1, channels).index_select(1, places)
    elif x.is_cpu and x.dtype == torch.bool and n * len(places) > _FEW and (run := _run(index)) > 1:
        # Neighbouring pixels travel together, as the bytes of one integer.
        words = sliding_window_view(x.contiguous().numpy(), run, axis=1).view(f"u{run}")
        cut = torch.from_numpy(words.take(places.numpy()[::run], axis=1, mode="wrap").view(bool))
    else:
        cut = x.gather(1, places.expand(n, -1))
    return cut.view(n * len(index), -1)


def paste_patches(patches: Tensor, index: Tensor, channels: int, pixels: int) -> Tensor:
    """The adjoint of `cut_patches`: where patches overlap, they add."""
    n, places = len(patches) // len(index), index.view(-1)
    if channels == 1:
        images = patches.new_zeros(n, pixels)
        return images.scatter_add_(1, places.expand(n, -1), patches.view(n, -1))
    if patches.is_cpu and patches.numel() > _FEW and not patches.requires_grad:
        entries, starts = _entries_by_pixel(index, n, pixels)
        return torch.embedding_bag(patches.view(-1, channels), entries, starts)[0].view(n, -1)
    images = patches.new_zeros(n, pixels, channels)
    return images.index_add_(1, places, patches.view(n, -1, channels)).view(n, -1)


@lru_cache(maxsize=32)
def _run(index: Tensor) -> int:
    """The longest word such that the index is made of runs of that many consecutive pixels."""
    fitting = (k for k in (8, 4, 2) if index.shape[1] % k == 0)
    return next((k for k in fitting if (index.view(-1, k).diff() == 1).all()), 1)


@lru_cache(maxsize=8)
def _entries_by_pixel(index: Tensor, n: int, pixels: int) -> tuple[Tensor, Tensor]:
    """The patch entries of n images, sorted by their pixel, and where each pixel's start."""
    under, entries = (pixels * torch.arange(n)[:, None] + index.view(-1)).view(-1).sort(stable=True)
    return entries, torch.searchsorted(under, torch.arange(n * pixels))
