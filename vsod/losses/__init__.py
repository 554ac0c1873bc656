"""Losses on logits and masks."""

from vsod.losses.hybrid import HybridLoss, iou_loss, ssim_loss

__all__ = ["HybridLoss", "iou_loss", "ssim_loss"]
