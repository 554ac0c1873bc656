"""``vsod fit``, ``validate``, ``test`` and ``predict``."""

from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.cli import LightningCLI

from vsod.data import SaliencyDataModule
from vsod.errors import VsodError
from vsod.models import create_model
from vsod.tasks import SaliencyTask


def run(arguments: list[str] | None) -> None:
    """Run one of Lightning's subcommands, with Lightning's own arguments."""
    try:
        _Command(arguments)
    except VsodError as error:
        # A loader's worker puts its whole traceback before the message.
        raise VsodError(str(error).rpartition("VsodError: ")[2]) from error


class _Command(LightningCLI):
    """Lightning's command line, with one-line errors and two guards."""

    def __init__(self, arguments: list[str] | None) -> None:
        self.configured = False
        parser = {"exit_on_error": False}
        try:
            super().__init__(
                SaliencyTask,
                SaliencyDataModule,
                auto_configure_optimizers=False,
                save_config_kwargs={"overwrite": True},
                parser_kwargs={"prog": "vsod", **parser}
                | dict.fromkeys(self.subcommands(), parser),
                args=arguments,
            )
        except Exception as error:
            if self.configured or isinstance(error, VsodError):
                raise
            raise VsodError(f"bad settings: {' '.join(str(error).split())}") from error

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        # Without a limit, Lightning would announce 1,000 epochs before the task sets its own.
        if self.config[str(self.subcommand)].trainer.max_epochs is None:
            kwargs["max_epochs"] = self.model.curriculum.epochs
        return super().instantiate_trainer(**kwargs)

    def after_instantiate_classes(self) -> None:
        self.configured = True
        settings = self.config[str(self.subcommand)]
        if settings.ckpt_path is not None:
            return
        if self.subcommand == "fit":
            self._refuse_to_replace_a_run()
        elif settings.model.weights is None:
            raise VsodError("the network is untrained: give --model.weights or --ckpt_path")
        else:
            stored = create_model(settings.model.weights).describe()
            self.model.network.describe().require_same_network(stored, settings.model.weights)

    def _refuse_to_replace_a_run(self) -> None:
        for callback in self.trainer.checkpoint_callbacks:
            if isinstance(callback, ModelCheckpoint) and callback.dirpath:
                path = callback.format_checkpoint_name({})
                if Path(path).exists():
                    raise VsodError(f"{path} exists: resume it with --ckpt_path, or move it away")
