"""A frozen timm vision transformer, tuned through low-rank adapters."""

import hashlib
import re
from os import PathLike
from pathlib import Path
from typing import Any

import timm
import torch
import torch.nn.functional as F
from timm.models import load_pretrained
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn

from vsod.cpu_kernels import AttentionByHeads
from vsod.errors import VsodError
from vsod.modules import LowRankLinear

# These have no layers between the embedding and the blocks, and return nothing but tokens.
_SUPPORTED = re.compile(r"vit_\w+_dinov2|test_vit\d?")
_ADAPTED_LAYERS = ("attn.qkv", "attn.proj", "mlp.fc1", "mlp.fc2")
TAPS = 4


class AdaptedTransformer(nn.Module):
    """A DINOv2 whose later blocks have adapters, and take a guide with their tokens.

    Args:
        name: A timm DINOv2, such as ``"vit_small_patch14_dinov2.lvd142m"``.
        adapted_blocks: How many of the last blocks get adapters. Training is cheaper with fewer.
        rank: See ``LowRankLinear``.

    Attributes:
        channels: The width of a token.
        patch: The side of a token, in pixels.
        published_keys: The frozen tensors, as timm names them.
        published_fingerprint: Their hash when they were loaded, if they were.
    """

    vit: Any
    channels: int
    patch: int
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, adapted_blocks: int, rank: int) -> None:
        super().__init__()
        # This also keeps out "hf-hub:" names, by which a weights file could choose a download.
        if not _SUPPORTED.fullmatch(name.partition(".")[0]) or not timm.is_model(name):
            raise VsodError(
                f"backbone {name!r} is not supported: choose one of timm's DINOv2 models"
            )
        self.name = name
        self.vit = timm.create_model(name, dynamic_img_size=True, num_classes=0)
        self.vit.requires_grad_(False)
        if not 1 <= adapted_blocks <= len(self.vit.blocks):
            raise ValueError(f"adapted_blocks must be from 1 to {len(self.vit.blocks)}")
        self.first_adapted = len(self.vit.blocks) - adapted_blocks
        self.published_keys = list(self.vit.state_dict())
        self.published_fingerprint: str | None = None
        for block in self.vit.blocks[self.first_adapted :]:
            for layer in _ADAPTED_LAYERS:
                block.set_submodule(layer, LowRankLinear(block.get_submodule(layer), rank))
        self.channels, self.patch = self.vit.embed_dim, self.vit.patch_embed.patch_size[0]
        for statistic in ("mean", "std"):
            values = torch.tensor(self.vit.pretrained_cfg[statistic]).view(3, 1, 1)
            self.register_buffer(statistic, values, persistent=False)

    def grid(self, images: Tensor) -> list[int]:
        """Return the rows and columns of tokens for ``[N, C, H, W]`` images."""
        return [max(round(side / self.patch), 1) for side in images.shape[-2:]]

    def forward(self, images: Tensor, guide: Tensor) -> list[Tensor]:
        """Return four evenly spaced blocks' tokens as ``[N, channels, rows, columns]``.

        Args:
            images: RGB in [0, 1], of any size.
            guide: Shaped like the results, and added to the first adapted block's input.
        """
        grid, blocks, prefix = self.grid(images), self.vit.blocks, self.vit.num_prefix_tokens
        if list(images.shape[-2:]) != (size := [side * self.patch for side in grid]):
            images = F.interpolate(images, size, mode="bilinear")
        tokens = self.vit._pos_embed(self.vit.patch_embed((images - self.mean) / self.std))
        outputs = []
        with AttentionByHeads():
            for index, block in enumerate(blocks):
                if index == self.first_adapted:
                    tokens = tokens + F.pad(guide.flatten(2).mT, (0, 0, prefix, 0))
                outputs.append(tokens := block(tokens))
        taps = (outputs[(len(blocks) * tap - 1) // TAPS] for tap in range(1, TAPS + 1))
        return [self.vit.norm(tap[:, prefix:]).mT.unflatten(2, grid) for tap in taps]

    def fingerprint(self) -> str:
        """Return a hash of the frozen tensors."""
        state, digest = self.vit.state_dict(), hashlib.sha256()
        for key in self.published_keys:
            digest.update(state[key].float().cpu().contiguous().numpy())
        return digest.hexdigest()[:16]

    def load_published(self, file: str | PathLike[str] | None = None) -> None:
        """Fill the frozen tensors from timm's download, or from a local copy of it."""
        source = dict(self.vit.pretrained_cfg)
        if file is not None:
            source = {"file": str(Path(file).expanduser())}
        try:
            load_pretrained(self.vit, source, 0, filter_fn=self._fit, strict=False)
        except Exception as error:  # The hub and a damaged file can raise anything.
            page = f"huggingface.co/{self.vit.pretrained_cfg.get('hf_hub_id')}"
            raise VsodError(
                f"cannot load the backbone {self.name} from {file or 'the network'}: give "
                f"model.safetensors from {page} as backbone_file (--backbone-file), or use the "
                "model fast, which needs no download"
            ) from error
        self.published_fingerprint = self.fingerprint()

    def _fit(self, state: dict[str, Tensor], vit: Any) -> dict[str, Tensor]:
        # Loading cannot be strict, because of the adapters. This is, and drops any classifier.
        state = checkpoint_filter_fn(state, vit)
        return {key: state[key] for key in self.published_keys}
