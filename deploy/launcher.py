"""The Flex Template's entry point. A template passes only --name=value, so this makes a command of that."""

import argparse
import os
import sys

from docbeam.pipeline.cli import main

parser = argparse.ArgumentParser(allow_abbrev=False)
for name in (
    "source",
    "manifest",
    "subscription",
    "output",
    "store",
    "secrets",
    "settings",
    "prune",
    "rebuild",
):
    parser.add_argument(f"--{name}", default="")
parser.add_argument("--sdk_container_image", default=os.environ.get("DOCBEAM_IMAGE"))
given, beam_arguments = parser.parse_known_args()
if not given.sdk_container_image:
    parser.error(
        "Workers need this image. Build it with --build-arg IMAGE=NAME, or pass sdk_container_image."
    )
beam_arguments.append(f"--sdk_container_image={given.sdk_container_image}")

command = ["ingest", "--detach", "--catalog=postgresql", "--set=artifacts=assets", f"--output={given.output}"]
command += [f"--{name}={value}" for name in ("manifest", "subscription") if (value := getattr(given, name))]
command += [f"--{name}" for name in ("prune", "rebuild") if getattr(given, name) == "true"]
command += [f"--store={store}" for store in given.store.split(",")]
command += [
    f"--set={pair}" for pair in [f"cluster.secrets={given.secrets}", *given.settings.split(";")] if pair
]
sys.exit(main([*command, *filter(None, [given.source]), *beam_arguments]))
