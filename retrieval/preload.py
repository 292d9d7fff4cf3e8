"""Loads the model on another core while this one imports the catalog's libraries, which takes as long."""

from contextlib import suppress

import msgspec

from docbeam.backends.files import is_remote
from docbeam.backends.models.embedding import load_in_background
from docbeam.backends.run_config import last_run_settings
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.settings import EmbedSettings


def load_model_early(output: str) -> None:
    """Start loading the last run's model. The catalog still decides, so a wrong guess only costs time."""
    if not is_remote(output):
        with suppress(DocbeamError, OSError, ValueError, KeyError):
            load_in_background(msgspec.convert(last_run_settings(output)["embed"], EmbedSettings))
