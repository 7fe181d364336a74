"""Cutting images into patches and adding patches back: with a product between, a convolution."""

import torch
from torch import Tensor


def patch_index(image: tuple[int, ...], size: tuple[int, int], stride: tuple[int, int]) -> Tensor:
    """The pixel under each place of each patch: (positions, height * width of a patch)."""
    pixels = torch.arange(image[0] * image[1]).view(image[:2])
    patches = pixels.unfold(0, size[0], stride[0]).unfold(1, size[1], stride[1])
    return patches.reshape(-1, size[0] * size[1])


def cut_patches(x: Tensor, index: Tensor, channels: int) -> Tensor:
    """(N, pixels * channels) -> (N * positions, patch pixels * channels)."""
    x = x if channels == 1 else x.reshape(len(x), -1, channels)
    places = index.view(-1)
    cut = x.gather(1, places.expand(len(x), -1)) if x.ndim == 2 else x.index_select(1, places)
    return cut.view(len(x) * len(index), -1)


def paste_patches(patches: Tensor, index: Tensor, channels: int, pixels: int) -> Tensor:
    """The adjoint of `cut_patches`: where patches overlap, they add."""
    n, places = len(patches) // len(index), index.view(-1)
    if channels == 1:
        return patches.new_zeros(n, pixels).scatter_add_(
            1, places.expand(n, -1), patches.view(n, -1)
        )
    images = patches.new_zeros(n, pixels, channels)
    return images.index_add_(1, places, patches.view(n, -1, channels)).view(n, -1)
