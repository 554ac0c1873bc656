"""Trained networks from names and files."""

from os import PathLike
from pathlib import Path

from torch import Tensor

from vsod.errors import VsodError
from vsod.models.dcfnet import DCFNet
from vsod.models.gtnet import GTNet
from vsod.models.guided_vit import GuidedViT
from vsod.models.network import SaliencyNetwork
from vsod.models.published import with_published
from vsod.models.released import RELEASES
from vsod.models.weights_file import Description, read_weights
from vsod.zoo import DEFAULT_MODEL, ZOO

# A weights file picks from this table; it never names a class to import.
ARCHITECTURES: dict[str, type[SaliencyNetwork]] = {
    "DCFNet": DCFNet,
    "GTNet": GTNet,
    "GuidedViT": GuidedViT,
}
_LOADING_ARGUMENTS = ("pretrained_backbone", "backbone_file")


def create_model(
    name_or_path: str | PathLike[str] = DEFAULT_MODEL,
    *,
    backbone_file: str | PathLike[str] | None = None,
) -> SaliencyNetwork:
    """Return a trained network, in eval mode and float32, on the CPU.

    Loading is strict and never unpickles objects. The only download is the backbone of
    ``accurate``, once.

    Args:
        name_or_path: A name from :func:`vsod.list_models`, a file from ``save_pretrained``, a
            checkpoint from ``vsod fit``, or a checkpoint that a paper's authors released.
        backbone_file: A local copy of that backbone.

    Example:
        >>> create_model("fast").input_size
        320
    """
    description, state = _read(name_or_path)
    if description.architecture not in ARCHITECTURES:
        raise VsodError(
            f"{name_or_path} holds a {description.architecture}, which this vsod does not have: "
            f"it knows {', '.join(ARCHITECTURES)}"
        )
    # A file does not get to start a download, or to name another file.
    arguments = {k: v for k, v in description.arguments.items() if k not in _LOADING_ARGUMENTS}
    try:
        network = ARCHITECTURES[description.architecture](
            input_size=description.input_size, **arguments
        )
    except (TypeError, ValueError) as error:
        raise VsodError(f"{name_or_path} describes no network that vsod builds: {error}") from error
    state = with_published(network, state, description.backbone_fingerprint, backbone_file)
    _load(network, state, name_or_path, partial=False)
    network.provenance = dict(description.provenance)
    return network.eval()


def start_from(network: SaliencyNetwork, name_or_path: str | PathLike[str]) -> None:
    """Copy trained weights into a network that may have more parts, such as temporal blocks.

    Every stored tensor must fit. Parts that the file lacks keep their values.
    """
    description, state = _read(name_or_path, idle=True)
    state = with_published(network, state, description.backbone_fingerprint, None)
    _load(network, state, name_or_path, partial=True)
    network.provenance = dict(description.provenance)


def _read(
    name_or_path: str | PathLike[str], idle: bool = False
) -> tuple[Description, dict[str, Tensor]]:
    is_name = isinstance(name_or_path, str) and name_or_path in ZOO
    path = ZOO[str(name_or_path)] if is_name else Path(name_or_path)
    if not path.is_file():
        raise VsodError(
            f"there is no model {str(name_or_path)!r}: give a weights file or one of "
            f"{', '.join(ZOO)}"
        )
    description, state = read_weights(path, idle)
    if description is not None:
        return description, state
    for release in RELEASES:
        if release.marker in state:
            return release.description, release.convert(state)
    raise VsodError(
        f"{path} holds no network that vsod knows: give a file from save_pretrained or vsod fit, "
        "or the authors' checkpoint"
    )


def _load(
    network: SaliencyNetwork, state: dict[str, Tensor], source: object, partial: bool
) -> None:
    own = network.state_dict()
    faults = [f"{key} has no place" for key in state if key not in own]
    faults += [f"{key} is missing" for key in own if key not in state and not partial]
    faults += [
        f"{key} is {list(state[key].shape)}, not {list(tensor.shape)}"
        for key, tensor in own.items()
        if key in state and state[key].shape != tensor.shape
    ]
    if faults:
        raise VsodError(
            f"{source} does not fit this {type(network).__name__}: {faults[0]} "
            f"(mismatches in all: {len(faults)})"
        )
    network.load_state_dict(own | state)
