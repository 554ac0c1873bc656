"""Import of the checkpoints that the papers' authors released."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from torch import Tensor

from vsod.models.weights_file import Description

Renames = tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]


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
    renames: Renames

    def convert(self, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return the tensors under our names."""
        return {self._rename(k): v for k, v in state.items() if not re.search(self.unused, k)}

    def _rename(self, key: str) -> str:
        for pattern, replacement in self.renames:
            key = re.sub(pattern, replacement, key)
        return key


def _resnet(prefix: str) -> Renames:
    stem = (
        (rf"^{prefix}\.conv1", "backbone.stages.0.0"),
        (rf"^{prefix}\.bn1", "backbone.stages.0.1"),
    )
    return *stem, (rf"^{prefix}\.layer", "backbone.stages.")


def _words(pattern: str, names: dict[str, str]) -> Renames:
    """Replace each name where it fills the ``{}`` of a pattern, after its one group."""
    return tuple((pattern.format(old), rf"\g<1>{new}") for old, new in names.items())


_DCFNET_RENAMES: Renames = (
    *_resnet(r"backbone\.resnet"),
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

_CPD_DECODER = {
    "conv_upsample1": "coarse_gates_mid",
    "conv_upsample2": "coarse_gates_fine",
    "conv_upsample3": "mid_gates_fine",
    "conv_upsample4": "lift_coarse",
    "conv_upsample5": "lift_mid",
    "conv_concat2": "merge_mid",
    "conv_concat3": "merge_fine",
    "conv4": "predict.0",
    "conv5": "predict.1",
}
_CPD_RENAMES: Renames = (
    *_resnet("resnet"),
    *_words(r"^(backbone\.stages\.){}", {"3_1": "3", "4_1": "4", "3_2": "5", "4_2": "6"}),
    *_words(r"^(agg\d\.){}", _CPD_DECODER),
    *_words(r"^(rfb.*\.){}", {"branch": "branches.", "conv_cat": "merge", "conv_res": "shortcut"}),
    (r"^rfb(\d)_(\d)", lambda match: f"{match[2]}.rfbs.{int(match[1]) - 2}"),
    (r"^agg(\d)", r"\1.decoder"),
    *_words(r"^(){}", {"1": "first", "2": "second", r"HA\.gaussian_kernel": "attention.kernel"}),
)

_GCPANET_RENAMES: Renames = (
    *_resnet("bkbone"),
    *_words(r"^(ca\d5\.){}", {"conv1": "squeeze", "conv2": "excite"}),
    *_words(r"^((?:sa55|srm\d)\.){}", {"conv2": "modulation"}),
    (r"^((?:ca\d5|sa55|srm\d)\.)(conv|bn)\d", r"\1project.\2"),
    *_words(r"^(fam\d+\.)conv_{}", {"l": "low_mask", "d1": "high_mask", "d2": "context_mask"}),
    (
        r"^(fam\d+)\.(conv|bn)(\d)",
        lambda m: f"{m[1]}.{('low', 'high', 'context', 'merge')[int(m[3])]}.{m[2]}",
    ),
    # The release numbers its levels from the finest (2) to the coarsest (5).
    (r"^ca(\d)5", lambda match: f"contexts.{5 - int(match[1])}"),
    (r"^fam(\d)\d", lambda match: f"aggregations.{4 - int(match[1])}"),
    (r"^srm(\d)", lambda match: f"refinements.{5 - int(match[1])}"),
    (r"^linear(\d)", lambda match: f"heads.{5 - int(match[1])}"),
    (r"^sa55", "top"),
)
_NO_CLASSIFIER = r"^\w+\.fc\."

# The first whose marker is present applies. The still-image form's keys are a subset of DCFNet's.
RELEASES = (
    Release(
        Description("CPD", {}, 352, {"source": "the authors' released CPD-R checkpoint"}),
        "resnet.layer3_2.0.conv1.weight",
        _NO_CLASSIFIER,
        _CPD_RENAMES,
    ),
    Release(
        Description("GCPANet", {}, 320, {"source": "the authors' released GCPANet checkpoint"}),
        "fam45.conv_l.weight",
        _NO_CLASSIFIER,
        _GCPANET_RENAMES,
    ),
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
