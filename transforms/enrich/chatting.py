"""Calls to the chat model that `enrich.model` names, keyed for the cache and counted for the report."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import msgspec

from docbeam.backends.models.chat import Picture, Usage, load_chat
from docbeam.schemas.index import fingerprint
from docbeam.transforms.calls import Call
from docbeam.transforms.counters import USAGE
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.pools import service_pool

T = TypeVar("T")


def ask(context: EnrichContext, instructions: str, data: object, reply: type[T]) -> Call[T]:
    return Call(key_of(context, instructions, data), partial(ask_now, context, instructions, data, reply))


def ask_now(
    context: EnrichContext,
    instructions: str,
    data: object,
    reply: type[T],
    *,
    pictures: Sequence[Picture] = (),
) -> T:
    def count(used: Usage) -> None:
        amounts = {"chat_calls": 1, **msgspec.structs.asdict(used)}
        context.counters.add({f"{USAGE}{name}": amount for name, amount in amounts.items()})

    chat = load_chat(context.settings.enrich)
    return chat.ask(instructions, data, reply, pictures=pictures, on_call=count).value


def key_of(context: EnrichContext, *request: object) -> str:
    return fingerprint(context.settings.enrich.model, *request)


def pool(context: EnrichContext) -> ThreadPoolExecutor:
    return service_pool("chat", context.settings.enrich.concurrency)
