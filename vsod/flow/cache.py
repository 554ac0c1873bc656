"""Keeping estimated flow on disk."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from vsod.arrays import Field
from vsod.errors import VsodError

FORMAT_VERSION = 1


class FlowCache:
    """A folder of flow, each entry named by a hash of the pixels and settings that made it.

    So an entry is never stale, and datasets may move or be read-only. An entry appears whole or not
    at all, so processes share the folder without locks, and may be killed at any time.

    Args:
        folder: The default is ``$VSOD_FLOW_CACHE``, or else ``vsod/flow`` in the user's cache.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        default = os.environ.get("VSOD_FLOW_CACHE") or user_cache_path("vsod") / "flow"
        self.folder = Path(folder or default).expanduser()

    def fetch(self, inputs: Iterable[bytes], estimate: Callable[[], Field]) -> Field:
        """Return the entry for these inputs, which ``estimate`` makes if it is missing."""
        key = hashlib.sha256(b"".join(inputs)).hexdigest()
        path = self.folder / f"v{FORMAT_VERSION}" / key[:2] / f"{key[2:]}.npy"
        try:
            flow = np.load(path)
        except (OSError, ValueError, EOFError):  # Missing, or cut short by a power failure.
            flow = estimate().astype(np.float16)
            self._store(path, flow)
        return flow.astype(np.float32)

    def _store(self, path: Path, flow: Field) -> None:
        partial = path.with_name(f".partial-{uuid.uuid4().hex}.npy")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                np.save(partial, flow)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise VsodError(
                f"cannot write to the flow cache {self.folder} ({error}): choose another folder"
            ) from error
