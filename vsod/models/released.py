"""Import of the checkpoints that the papers' authors released."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from torch import Tensor

from vsod.models.weights_file import Description


@dataclass(frozen=True)
class Release:
    """How one released state dict maps onto our network.

    Attributes:
        description: The network that it belongs to.
        marker: A key that only this release has.
        unused: A pattern for the keys that its own code never reads.
        renames: Patterns and their replacements, applied in turn to each key.
    """

    description: Description
    marker: str
    unused: str
    renames: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]

    def convert(self, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return the tensors under our names."""
        return {self._rename(k): v for k, v in state.items() if not re.search(self.unused, k)}

    def _rename(self, key: str) -> str:
        for pattern, replacement in self.renames:
            key = re.sub(pattern, replacement, key)
        return key


_DCFNET_RENAMES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"^backbone\.resnet\.conv1", "backbone.stages.0.0"),
    (r"^backbone\.resnet\.bn1", "backbone.stages.0.1"),
    (r"^backbone\.resnet\.layer", "backbone.stages."),
    (r"^backbone\.aspp\.imagepool\.conv", "aspp.pooled"),
    (r"^backbone\.aspp\.stages\.c", "aspp.branches."),
    (r"^backbone\.aspp\.fire\.conv", "aspp.merge"),
    (r"^backbone\.stage4\.0\.fuse_layers", "fusion.paths"),
    # The release numbers its stages from the finest (1) to the coarsest (4).
    (
        r"^backbone\.DenseDecoder\.refine(\d)_(\d)",
        lambda match: f"decoder.{4 - int(match[2])}.links.{4 - int(match[1])}",
    ),
    (r"^backbone\.DenseDecoder\.conv_cat_block(\d)", lambda m: f"head.links.{4 - int(m[1])}"),
    (r"^backbone\.DenseDecoder\.fuse_sal", "head.predict.0"),
    (r"^backbone\.DenseDecoder\.decoder\.conv", "head.predict."),
    (r"^MDK_module_R(\d)\.conva", r"temporal.\1.past.reduce"),
    (r"^MDK_module_R(\d)\.conv1", r"temporal.\1.past.expand"),
    (r"^MDK_module_R(\d)\.convc", r"temporal.\1.future.reduce"),
    (r"^MDK_module_R(\d)\.conv2", r"temporal.\1.future.expand"),
    (r"^MDK_module_R", "temporal."),
    (r"MDK_front", "past"),
    (r"MDK_rear", "future"),
    (r"(MDK_)?fire", "merge"),
    (r"Alpha\.fc", "blend.gate"),
    (r"Alpha(\d)\.fc", lambda match: f"scores.{int(match[1]) - 1}"),
    (r"ACFM(\d)", lambda match: f"units.{int(match[1]) - 1}"),
    (r"(query|key|value)_conv", r"\1"),
    (r"filter_conv", "to_kernel"),
    (r"acf_conv\.", ""),
    (r"^(fusion.*|temporal.*merge)\.0\.(\w+)$", r"\1.conv.\2"),
    (r"^(fusion.*|temporal.*merge)\.1\.(\w+)$", r"\1.bn.\2"),
)
_DCFNET_UNUSED = r"^backbone\.resnet\.fc\.|\.encode_conv_k1\."
_DCFNET_PROVENANCE = {"source": "the authors' released DCFNet checkpoint"}

# The first whose marker is present applies. The still-image form's keys are a subset of DCFNet's.
RELEASES = (
    Release(
        Description("DCFNet", {}, 448, _DCFNET_PROVENANCE),
        "MDK_module_R0.conva.weight",
        _DCFNET_UNUSED,
        _DCFNET_RENAMES,
    ),
    Release(
        Description("DCFNet", {"temporal_stages": 0}, 448, _DCFNET_PROVENANCE),
        "backbone.DenseDecoder.fuse_sal.conv.weight",
        _DCFNET_UNUSED,
        _DCFNET_RENAMES,
    ),
)
