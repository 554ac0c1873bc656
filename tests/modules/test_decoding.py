import torch
import torch.nn.functional as F
from torch.testing import assert_close

from vsod.modules import RFB, PartialDecoder


def normed(layer, x, padding=1, dilation=1):
    """A convolution and BatchNorm, written out, with no ReLU."""
    x = F.conv2d(x, layer.conv.weight, padding=padding, dilation=dilation)
    return F.batch_norm(x, None, None, layer.bn.weight, layer.bn.bias, training=True)


def up(x):
    return F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)


def test_the_receptive_field_block():
    block, x = RFB(12, 8), torch.randn(2, 12, 17, 19)
    branches = [normed(block.branches[0][0], x, 0)]
    for k, (narrow, wide, tall, dilated) in zip((3, 5, 7), block.branches[1:], strict=True):
        assert (wide.conv.kernel_size, tall.conv.kernel_size) == ((1, k), (k, 1))
        y = normed(tall, normed(wide, normed(narrow, x, 0), (0, k // 2)), (k // 2, 0))
        branches.append(normed(dilated, y, k, k))
    merged = normed(block.merge, torch.cat(branches, 1))
    assert_close(block(x), F.relu(merged + normed(block.shortcut, x, 0)))


def test_the_partial_decoder_is_eq_6():
    block = PartialDecoder(8)
    r3, r4, r5 = (torch.randn(2, 8, 3 * scale, 5 * scale) for scale in (4, 2, 1))
    p4 = r4 * normed(block.coarse_gates_mid, up(r5))
    p3 = r3 * normed(block.mid_gates_fine, up(r4)) * normed(block.coarse_gates_fine, up(up(r5)))
    mid = normed(block.merge_mid, torch.cat([p4, normed(block.lift_coarse, up(r5))], 1))
    fine = normed(block.merge_fine, torch.cat([p3, normed(block.lift_mid, up(mid))], 1))
    assert_close(block(r3, r4, r5), block.predict[1](normed(block.predict[0], fine)))
