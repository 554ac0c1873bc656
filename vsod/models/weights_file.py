"""Reading and writing the files that hold a network."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from vsod.errors import VsodError
from vsod.zoo import DESCRIPTION_KEY

FORMAT_VERSION = 1
# In a checkpoint, the tensors that the described subnetwork does not use.
IDLE_KEY = "vsod_idle"
CHECKPOINT_PREFIX = "network."


@dataclass(frozen=True)
class Description:
    """All that is needed, besides the tensors, to build and run a network."""

    architecture: str
    arguments: dict[str, Any]
    input_size: int
    provenance: dict[str, Any] = field(default_factory=dict)
    # Of a frozen backbone that timm publishes, and that a file may therefore leave out.
    backbone_fingerprint: str | None = None

    def require_same_network(self, stored: "Description", source: object) -> None:
        """Refuse weights that were trained in another network, even if their tensors fit."""
        own, other = ({"architecture": d.architecture, **d.arguments} for d in (self, stored))
        for name, value in own.items():
            if other.get(name, value) != value:
                raise VsodError(
                    f"{source} has {name}={other[name]} but the configured network has {value}: "
                    "give this network's weights, or the config that made them"
                )

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "Description":
        fields = json.loads(text)
        version = fields.pop("format_version")
        if version > FORMAT_VERSION:
            raise ValueError(f"its format, version {version}, needs a newer vsod")
        return cls(**fields)


def save_weights(
    path: str | PathLike[str], description: Description, state: Mapping[str, Tensor]
) -> None:
    """Write a safetensors file with the description in its header."""
    # Copies, because safetensors refuses a layer that goes by two names.
    tensors = {
        key: tensor.clone(memory_format=torch.contiguous_format) for key, tensor in state.items()
    }
    # save_file would make the file readable by its owner alone.
    Path(path).write_bytes(
        safetensors.torch.save(tensors, {DESCRIPTION_KEY: description.to_json()})
    )


def read_weights(path: Path, idle: bool = False) -> tuple[Description | None, dict[str, Tensor]]:
    """Read a weights file, a Lightning checkpoint or a bare state dict, never unpickling objects.

    Args:
        path: The file.
        idle: Also return the parts of a checkpoint that its phase of training left out.

    Returns:
        The description, which only our own files have, and the network's tensors on the CPU.
    """
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        text, state = _read_safetensors(path) if is_safetensors else _read_checkpoint(path, idle)
    except Exception as error:  # A damaged pickle can raise anything.
        raise VsodError(
            f"{path} is damaged or holds more than plain tensors: give a file from "
            "save_pretrained or vsod fit, or the authors' checkpoint"
        ) from error
    try:
        return None if text is None else Description.from_json(text), state
    except (ValueError, TypeError, KeyError) as error:
        raise VsodError(f"cannot load {path}: {error}") from error


def _read_safetensors(path: Path) -> tuple[str | None, dict[str, Tensor]]:
    with safetensors.safe_open(path, framework="pt") as file:
        return (file.metadata() or {}).get(DESCRIPTION_KEY), safetensors.torch.load_file(path)


def _read_checkpoint(path: Path, idle: bool) -> tuple[str | None, dict[str, Tensor]]:
    checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    state = checkpoint.get("state_dict", checkpoint)
    if DESCRIPTION_KEY not in checkpoint:
        return None, dict(state)
    state = {
        key.removeprefix(CHECKPOINT_PREFIX): tensor
        for key, tensor in state.items()
        if key.startswith(CHECKPOINT_PREFIX)
    }
    left_out = set() if idle else set(checkpoint.get(IDLE_KEY, ()))
    return checkpoint[DESCRIPTION_KEY], {k: v for k, v in state.items() if k not in left_out}
