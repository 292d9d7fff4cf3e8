"""Checks, before a job starts, that its workers will have what it needs: keys, OCR, models and plug-ins."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from docbeam.backends.models.endpoint import key_variable
from docbeam.pipeline.runners import option
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import Plugin
from docbeam.schemas.settings import OPENAI_URL, Settings
from docbeam.transforms import plugins as plugin_loading

_STORE_SECRETS = {"opensearch": "DOCBEAM_OPENSEARCH_URL", "qdrant": "DOCBEAM_QDRANT_URL"}
_WAYS_TO_INSTALL = (
    "sdk_container_image",
    "requirements_file",
    "extra_package",
    "extra_packages",
    "setup_file",
)


def check_this_machine(settings: Settings, plugins: Mapping[str, Plugin]) -> None:
    for variable in _key_variables(settings):
        if not os.environ.get(variable):
            raise UsageError(f"The run needs a key in the environment variable {variable}.")
    if settings.parse.ocr and not shutil.which("tesseract"):
        raise UsageError("The run needs Tesseract for OCR. Install it, or add --no-ocr.")
    for plugin in _functions(plugins):
        try:
            plugin_loading.load(plugin)
        except Exception as error:
            raise UsageError(
                f"The plug-in {plugin.name} cannot be loaded: {type(error).__name__}: {error}. "
                "Install what it needs there."
            ) from None


def require_picklable(plugins: Mapping[str, Plugin]) -> None:
    for plugin in plugins.values():
        if plugin.pickled == b"":
            raise UsageError(
                f"The plug-in {plugin.name} cannot be pickled for the workers. Name it as module:function."
            )


def dataflow_problems(
    settings: Settings, plugins: Mapping[str, Plugin], beam_arguments: Sequence[str]
) -> Iterator[str]:
    """Say what Dataflow's workers would lack. A user's own image is trusted to hold the rest."""
    needed = [
        "DOCBEAM_DSN",
        *filter(None, map(_STORE_SECRETS.get, settings.stores)),
        *_key_variables(settings),
    ]
    if missing := [name for name in dict.fromkeys(needed) if name not in settings.cluster.secret_names]:
        references = ",".join(f"{name}=projects/PROJECT/secrets/NAME/versions/latest" for name in missing)
        yield f"Workers get their secrets from Secret Manager. Add --set cluster.secrets={references}"
    if not option(beam_arguments, "sdk_container_image"):
        own_image = "Build deploy/Dockerfile and pass --sdk_container_image"
        if settings.parse.ocr:
            yield f"Dataflow's own image has no Tesseract. {own_image}, or add --no-ocr."
        for model in (settings.embed.model, settings.knowledge.model if settings.knowledge.enabled else ""):
            if Path(model).is_absolute():
                yield f"The model {model} is a local folder. {own_image}, with the model at the same path."
    if not any(option(beam_arguments, name) for name in _WAYS_TO_INSTALL):
        for plugin in _functions(plugins):
            if lacking := _not_installed_with_docbeam(plugin.packages):
                yield (
                    f"The plug-in {plugin.name} needs {', '.join(lacking)} on the workers. "
                    "Add --requirements_file, --extra_package or --sdk_container_image."
                )


def _functions(plugins: Mapping[str, Plugin]) -> list[Plugin]:
    return [plugin for slot, plugin in plugins.items() if not slot.startswith("steps.")]


def _key_variables(settings: Settings) -> Iterator[str]:
    for service, is_used in (
        (settings.embed, settings.embed.is_remote),
        (settings.enrich, settings.enrich.model),
        (settings.upstage, settings.parse.pdf_parser == "upstage"),
    ):
        if is_used and (variable := key_variable(service.url or OPENAI_URL, service.key_variable)):
            yield variable


def _not_installed_with_docbeam(packages: Sequence[str]) -> list[str]:
    if not packages:
        return []
    ours, waiting = set(), ["docbeam"]
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in ours:
            ours.add(name)
            with suppress(PackageNotFoundError):
                wanted = map(Requirement, requires(name) or [])
                waiting += [
                    each.name for each in wanted if not each.marker or each.marker.evaluate({"extra": ""})
                ]
    providers = packages_distributions()
    return [
        each for each in packages if not ours.intersection(map(canonicalize_name, providers.get(each, [])))
    ]
