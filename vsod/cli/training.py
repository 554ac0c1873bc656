"""``vsod fit``, ``validate`` and ``test``."""

from pytorch_lightning.cli import LightningCLI

from vsod.data import SaliencyDataModule
from vsod.tasks import SaliencyTask


def run(arguments: list[str] | None) -> None:
    """Run one of Lightning's subcommands, with Lightning's own arguments."""
    LightningCLI(
        SaliencyTask,
        SaliencyDataModule,
        subclass_mode_data=True,
        auto_configure_optimizers=False,
        save_config_kwargs={"overwrite": True},
        parser_kwargs={"prog": "vsod"},
        args=arguments,
    )
