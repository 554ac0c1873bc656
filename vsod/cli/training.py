"""``vsod fit``, ``validate``, ``test`` and ``predict``."""

import re
import warnings
from argparse import Action
from itertools import pairwise
from pathlib import Path
from typing import Any

from jsonargparse import DefaultHelpFormatter
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.cli import LightningCLI

from vsod.configs import CONFIGS
from vsod.data import SaliencyDataModule
from vsod.errors import VsodError
from vsod.models.factory import untrained_like
from vsod.tasks import SaliencyTask


def run(arguments: list[str]) -> None:
    """Run one of Lightning's subcommands, with Lightning's own arguments."""
    try:
        with warnings.catch_warnings():
            # The arguments are usually the process's own, of which Lightning warns.
            warnings.filterwarnings("ignore", "LightningCLI's args parameter")
            _Command(_with_config_paths(arguments))
    except VsodError as error:
        # A loader's worker puts its whole traceback before the message.
        raise VsodError(str(error).rpartition("VsodError: ")[2]) from error


def _with_config_paths(arguments: list[str]) -> list[str]:
    """Replace the name of a shipped config by its path, unless the user has a file of that name."""
    paths = {name: str(path) for name, path in CONFIGS.items() if not Path(name).is_file()}
    joined = {f"--config={name}": f"--config={path}" for name, path in paths.items()}
    return [
        (paths if before in ("--config", "-c") else joined).get(word, word)
        for before, word in pairwise(["", *arguments])
    ]


class _Help(DefaultHelpFormatter):
    def _expand_help(self, action: Action) -> str:
        if action.dest == "config":
            return "A YAML file, or the name of a config that 'vsod configs' lists."
        text = super()._expand_help(action).replace("``", "")
        if action.dest == "model.network":
            return text
        # For a loss, the list would hold every nn.Module that has been imported.
        return re.sub(r", known subclasses: [^)]*", "", text)


class _Command(LightningCLI):
    """Lightning's command line, with one-line errors and two guards."""

    def __init__(self, arguments: list[str]) -> None:
        self.configured = False
        parser = {"exit_on_error": False, "formatter_class": _Help}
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
            fault = " ".join(str(error).split())
            if "does not exist" in fault and '"config"' in fault:
                fault += "; give a YAML file, or a name that 'vsod configs' lists"
            raise VsodError(f"bad settings: {fault}") from error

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
            stored = untrained_like(settings.model.weights).describe()
            self.model.network.describe().require_same_network(stored, settings.model.weights)

    def _refuse_to_replace_a_run(self) -> None:
        for callback in self.trainer.checkpoint_callbacks:
            if isinstance(callback, ModelCheckpoint) and callback.dirpath:
                path = callback.format_checkpoint_name({})
                if Path(path).exists():
                    raise VsodError(f"{path} exists: resume it with --ckpt_path, or move it away")
