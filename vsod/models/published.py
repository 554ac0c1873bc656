"""Leaving a frozen, published backbone out of a weights file, and fetching it again."""

from os import PathLike

from torch import Tensor, nn

from vsod.errors import VsodError
from vsod.models.transformer import AdaptedTransformer


def published_fingerprint(network: nn.Module) -> str | None:
    """Return the hash of the published backbone that a network was given, if any."""
    backbone = _backbone(network)
    return None if backbone is None else backbone.published_fingerprint


def without_published(network: nn.Module) -> dict[str, Tensor]:
    """Return a network's tensors, less those that are still as they were published."""
    state, backbone = network.state_dict(), _backbone(network)
    if backbone is not None and backbone.fingerprint() == backbone.published_fingerprint:
        for key in _keys(backbone):
            del state[key]
    return state


def with_published(
    network: nn.Module,
    state: dict[str, Tensor],
    fingerprint: str | None,
    file: str | PathLike[str] | None,
) -> dict[str, Tensor]:
    """Return a file's tensors, and the published ones if it left those out."""
    backbone = _backbone(network)
    if backbone is None or fingerprint is None:
        return state
    if state.keys().isdisjoint(keys := _keys(backbone)):
        if backbone.fingerprint() != fingerprint:
            backbone.load_published(file)
        if backbone.fingerprint() != fingerprint:
            raise VsodError(
                f"{file or 'the download'} is not the {backbone.name} that these weights were "
                "trained on: give timm's own model.safetensors as backbone_file (--backbone-file)"
            )
        own = network.state_dict()
        state = state | {key: own[key] for key in keys}
    backbone.published_fingerprint = fingerprint
    return state


def _backbone(network: nn.Module) -> AdaptedTransformer | None:
    backbone = getattr(network, "backbone", None)
    return backbone if isinstance(backbone, AdaptedTransformer) else None


def _keys(backbone: AdaptedTransformer) -> list[str]:
    return [f"backbone.vit.{key}" for key in backbone.published_keys]
