"""Beam's own options, and which runner they ask for."""

import argparse
from collections.abc import Container, Sequence

from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser


def split_beam_arguments(arguments: Sequence[str], ours: Container[str]) -> tuple[list[str], list[str]]:
    """What is left for docbeam, and Beam's options with their values. A typo stays, to be refused."""
    known = _beam_options()
    rest: list[str] = []
    beams: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, _ = argument.partition("=")
        if name in ours or name not in known:
            rest.append(argument)
        elif equals or known[name].nargs == 0:
            beams.append(argument)
        else:
            beams.append(f"{name}={next(remaining, '')}")
    return rest, beams


def _beam_options() -> dict[str, argparse.Action]:
    parser = _BeamArgumentParser(add_help=False, conflict_handler="resolve")
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    options: dict[str, argparse.Action] = parser._option_string_actions
    return options
