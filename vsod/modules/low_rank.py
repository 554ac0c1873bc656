"""Low-rank adapters, which tune a frozen layer with few parameters."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class LowRankLinear(nn.Module):
    """A frozen linear layer plus a trained product of two thin matrices (Hu et al., ICLR 2022).

    The product starts at zero. The layer's own tensors keep their names in the state dict.

    Examples:
        >>> layer, features = LowRankLinear(nn.Linear(64, 32), rank=4), torch.rand(5, 64)
        >>> _ = nn.init.normal_(layer.up)
        >>> torch.allclose(layer(features), layer.merged()(features), atol=1e-5)
        True
    """

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        linear.requires_grad_(False)
        self.weight, self.bias = linear.weight, linear.bias
        self.down = nn.Parameter(torch.randn(rank, linear.in_features) * linear.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))

    def forward(self, features: Tensor) -> Tensor:
        change = F.linear(F.linear(features, self.down), self.up)
        return F.linear(features, self.weight, self.bias) + change

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        """Return one plain layer that does the same, at no cost over the original."""
        linear = nn.Linear(self.down.shape[1], self.up.shape[0], device="meta")
        linear.weight = nn.Parameter(self.weight + self.up @ self.down, requires_grad=False)
        linear.bias = self.bias
        return linear
