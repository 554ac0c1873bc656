"""Exporting a network to ONNX. This needs the ``onnx`` extra."""

import copy
import importlib.util
import logging
import warnings
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from vsod.errors import VsodError
from vsod.inference.deployment import deploy
from vsod.models import SaliencyNetwork, create_model
from vsod.options import require_positive
from vsod.zoo import DEFAULT_MODEL

TOLERANCE = 1e-3


def export_onnx(
    output: str | PathLike[str],
    model: str | PathLike[str] | SaliencyNetwork = DEFAULT_MODEL,
    size: tuple[int, int] | None = None,
    clip_length: int | None = None,
    overwrite: bool = False,
) -> float:
    """Do what ``vsod export`` does. The file appears only once it has matched PyTorch.

    It takes float32 ``frames`` and, if the network reads one, a ``guide``, and gives ``logits``.
    The inputs are ``[batch, clip_length, 3, height, width]`` in [0, 1]. Only the batch is free.

    Args:
        output: The ``.onnx`` file.
        model: A zoo name, a weights file or a network.
        size: The frames' height and width. The default is the network's ``input_size``.
        clip_length: The default is 4, or 1 if the network sees no other frames.
        overwrite: Replace a file that exists.

    Returns:
        The largest difference between onnxruntime's logits and PyTorch's, relative where above 1.
    """
    output = Path(output).expanduser()
    require_positive(size=size and min(size), clip_length=clip_length)
    if output.suffix.lower() != ".onnx":
        raise VsodError(f"{output} is no name for an ONNX file: end it in .onnx")
    if output.exists() and not overwrite:
        raise VsodError(f"{output} exists: choose another output, or pass --overwrite")
    if not all(map(importlib.util.find_spec, ("onnxscript", "onnxruntime"))):
        raise VsodError("exporting needs onnxscript and onnxruntime: pip install 'vsod[onnx]'")
    network = model if isinstance(model, SaliencyNetwork) else create_model(model)
    shape = clip_length or network.usual_clip_length, 3, *(size or (network.input_size,) * 2)

    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".vsod-partial-", dir=output.parent) as folder:
        try:
            _write(network, shape, partial := Path(folder, output.name))
            difference = _difference(network, shape, partial)
        except OSError:
            raise
        except Exception as error:  # The exporter and the runtime share no base class.
            cause = " ".join(str(error).split())[:200]
            raise VsodError(
                f"this network does not export with a free batch size: {cause}"
            ) from error
        if not difference <= TOLERANCE:
            raise VsodError(f"the exported network is off by {difference:.2g}: it was not saved")
        partial.replace(output)
    return difference


def _examples(
    network: SaliencyNetwork, batch: int, shape: tuple[int, ...]
) -> dict[str, torch.Tensor]:
    """Smooth random pictures. On noise, rounding alone can make dynamic filters disagree."""
    names = ["frames", "guide"][: 1 + (network.guide is not None)]
    cells = torch.rand(len(names) * batch * shape[0], 3, 6, 6, generator=torch.Generator())
    pictures = torch.nn.functional.interpolate(cells, shape[-2:], mode="bilinear")
    return dict(zip(names, pictures.reshape(len(names), batch, *shape), strict=True))


def _write(network: SaliencyNetwork, shape: tuple[int, ...], path: Path) -> None:
    plain = deploy(network, torch.device("cpu"), torch.float32, torch.contiguous_format)
    examples, batch = _examples(network, 2, shape), torch.export.Dim("batch")
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)  # The exporter's advice is about its own workings.
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                plain,
                tuple(tensor.clone() for tensor in examples.values()),
                input_names=list(examples),
                output_names=["logits"],
                dynamic_shapes=[{0: batch}] * len(examples),
                verbose=False,
            )
    finally:
        logger.setLevel(level)
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    program.model.metadata_props["vsod"] = network.describe().to_json()
    program.save(path, external_data=False)


@torch.no_grad()
def _difference(network: SaliencyNetwork, shape: tuple[int, ...], path: Path) -> float:
    import onnxruntime

    runtime = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    original, differences = copy.deepcopy(network).eval().to("cpu", torch.float32), []
    for batch in (1, 3):
        examples = _examples(network, batch, shape)
        [logits] = runtime.run(None, {name: tensor.numpy() for name, tensor in examples.items()})
        # Probabilities would hide a fault: a good network gives zeros for pictures like these.
        expected = original(*examples.values())
        errors = (torch.from_numpy(logits) - expected).abs() / expected.abs().clamp(min=1)
        differences.append(errors.max())
    return torch.stack(differences).max().item()
