"""Trained networks from names and files."""

from os import PathLike
from pathlib import Path

from torch import Tensor, nn

from vsod.errors import VsodError
from vsod.models.cpd import CPD
from vsod.models.dcfnet import DCFNet
from vsod.models.gcpanet import GCPANet
from vsod.models.gtnet import GTNet
from vsod.models.guided_vit import GuidedViT
from vsod.models.hosted import HostedDCFM
from vsod.models.network import SaliencyNetwork
from vsod.models.published import with_published
from vsod.models.released import RELEASES
from vsod.models.weights_file import Description, read_weights
from vsod.zoo import DEFAULT_MODEL, ZOO

# A weights file picks from this table; it never names a class to import.
ARCHITECTURES: dict[str, type[SaliencyNetwork]] = {
    kind.__name__: kind for kind in (CPD, DCFNet, GCPANet, GTNet, GuidedViT, HostedDCFM)
}
_LOADING_ARGUMENTS = ("pretrained_backbone", "backbone_file")


def create_model(
    name_or_path: str | PathLike[str] = DEFAULT_MODEL,
    *,
    host: nn.Module | None = None,
    backbone_file: str | PathLike[str] | None = None,
) -> SaliencyNetwork:
    """Return a trained network, in eval mode and float32, on the CPU.

    Loading is strict and never unpickles objects. The only download is the backbone of
    ``accurate``, once.

    Args:
        name_or_path: A name from ``vsod.list_models``, a file from ``save_pretrained``, a
            checkpoint from ``vsod fit``, or a checkpoint that a paper's authors released.
        host: For weights from ``vsod.attach_dcfm``, the network that it was given, untrained.
        backbone_file: A local copy of that backbone.

    Examples:
        >>> create_model("fast").input_size
        320
    """
    description, state = _read(name_or_path)
    if backbone_file is not None and description.backbone_fingerprint is None:
        raise VsodError(f"{name_or_path} has its own backbone: leave out --backbone-file")
    network = _build(description, name_or_path, host)
    state = with_published(network, state, description.backbone_fingerprint, backbone_file)
    _load(network, state, name_or_path, partial=False)
    network.provenance = dict(description.provenance)
    return network.eval()


def untrained_like(name_or_path: str | PathLike[str]) -> SaliencyNetwork:
    """Build the network that weights describe, to read its settings. This downloads nothing."""
    return _build(_read(name_or_path)[0], name_or_path, None)


def start_from(network: SaliencyNetwork, name_or_path: str | PathLike[str]) -> None:
    """Copy trained weights into a network that may have more parts, such as temporal blocks.

    Every stored tensor must fit. Parts that the file lacks keep their values.
    """
    description, state = _read(name_or_path, idle=True)
    if isinstance(network, HostedDCFM):
        if description.architecture == HostedDCFM.__name__:  # Its tensors could fit other layers.
            network.describe().require_same_network(description, name_or_path)
        else:
            state = {f"host.{key}": tensor for key, tensor in state.items()}
    state = with_published(network, state, description.backbone_fingerprint, None)
    _load(network, state, name_or_path, partial=True)
    network.provenance = dict(description.provenance)


def _build(description: Description, source: object, host: nn.Module | None) -> SaliencyNetwork:
    if description.architecture not in ARCHITECTURES:
        raise VsodError(
            f"{source} holds a {description.architecture}, which this vsod does not have: "
            f"it knows {', '.join(ARCHITECTURES)}"
        )
    # A file does not get to start a download, or to name another file.
    arguments = {k: v for k, v in description.arguments.items() if k not in _LOADING_ARGUMENTS}
    try:
        if "host" in arguments:
            if host is None and arguments["host"] is None:
                raise VsodError(
                    f"{source} was made by attach_dcfm from a network that vsod does not have: "
                    "load it in Python, with create_model(path, host=that_network)"
                )
            own = host is None
            arguments["host"] = (
                _build(Description(**arguments["host"]), source, None) if own else host
            )
        elif host is not None:
            raise VsodError(f"{source} was not made by attach_dcfm: leave out host")
        return ARCHITECTURES[description.architecture](
            input_size=description.input_size, **arguments
        )
    except (TypeError, ValueError) as error:
        raise VsodError(f"{source} describes no network that vsod builds: {error}") from error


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
    # Files from before PyTorch 0.4.1 lack BatchNorm's count of batches.
    needed = [] if partial else [key for key in own if not key.endswith("num_batches_tracked")]
    faults += [f"{key} is missing" for key in needed if key not in state]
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
