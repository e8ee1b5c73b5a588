"""The tabular detector: DADS and its companions, blended."""

from trainer.tabular.training import fit

__all__ = ["fit"]
