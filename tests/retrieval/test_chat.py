"""The chat client, over HTTP."""

import base64
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from docbeam import ErrorCode, UsageError
from docbeam.backends.models.chat import Chat, Picture, Usage
from docbeam.backends.models.endpoint import ModelError
from docbeam.backends.profile import Choices
from docbeam.schemas.settings import ChatSettings
from tests.retrieval.model_server import Raw


class Count(msgspec.Struct):
    count: int


def ask(models, pictures=(), **settings):
    return Chat(ChatSettings("stand-in", models.url, **settings)).ask(
        "Count.", {"text": '"a"'}, Count, pictures=pictures
    )


def test_a_request_is_in_openais_format_and_keeps_data_apart_from_instructions(models, monkeypatch):
    monkeypatch.setenv("MY_KEY", "k-1")
    models.replies({"count": 2})
    assert ask(models, [Picture("See:", b"png")], key_variable="MY_KEY") == (Count(2), Usage(10, 3))
    [call] = models.calls
    assert (call.path, call.authorization, call.data) == (
        "/v1/chat/completions",
        "Bearer k-1",
        {"text": '"a"'},
    )
    assert (call.body["model"], call.body["response_format"]) == ("stand-in", {"type": "json_object"})
    url = f"data:image/png;base64,{base64.b64encode(b'png').decode()}"
    assert call.body["messages"][1]["content"][2] == {"type": "image_url", "image_url": {"url": url}}


def test_openais_key_goes_to_no_other_server_and_a_missing_key_is_named(models, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    models.replies({"count": 1})
    ask(models)
    with pytest.raises(ModelError, match="NO_SUCH_KEY"):
        ask(models, key_variable="NO_SUCH_KEY")
    assert [call.authorization for call in models.calls] == [None]


@pytest.mark.parametrize(
    "setting", [{"chat.key_variable": "sk-hidden"}, {"chat.url": "http://me:hidden@localhost/v1"}]
)
def test_a_secret_cannot_become_a_setting(setting):
    with pytest.raises(UsageError) as refusal:
        Choices(None, setting).over({})
    assert "hidden" not in str(refusal.value)


@pytest.mark.parametrize(
    "text", ['```json\n{"count": 4}\n```', '<think>{"count": 1}?</think>\n{"count": "4"}']
)
def test_fences_and_thoughts_are_taken_off(models, text):
    models.replies(text)
    assert ask(models).value == Count(4)


def test_an_invalid_reply_is_corrected_and_all_its_tokens_are_counted(models):
    models.replies("Sure!", {"count": "many"}, {"count": 3})
    assert ask(models) == (Count(3), Usage(30, 9))
    assert "$.count" in models.calls[2].body["messages"][-1]["content"]


def test_passing_faults_are_retried_after_the_pause_asked_for(models, monkeypatch):
    pauses = []
    monkeypatch.setattr("docbeam.backends.interrupt.sleep", pauses.append)
    models.replies(Raw(429, headers=(("Retry-After", "7"),)), Raw(503), {"count": 1})
    assert (ask(models).value, pauses[0], len(pauses)) == (Count(1), 7, 2)


@pytest.mark.parametrize(
    ("reply", "calls", "words"),
    [
        (Raw(500, b"private words"), 2, "HTTP 500"),
        (Raw(401, b"private words"), 1, "valid key"),
        (Raw(404), 1, "chat.model"),
        (Raw(307, headers=(("Location", "/elsewhere"),)), 1, "chat.url"),
        (Raw(200, b"<html>private words"), 2, "OpenAI's format"),
        (Raw(200, b'{"choices": []}'), 2, "no valid reply"),
        (Raw(200, b" " * 10_000, trickle=0.05), 2, "in time"),
    ],
)
def test_faults_end_after_bounded_attempts_with_a_safe_message(models, reply, calls, words):
    models.replies(reply)
    with pytest.raises(ModelError, match=words) as fault:
        ask(models, attempts=2, timeout_seconds=1 if reply.trickle else 60)
    assert (fault.value.code, len(models.calls)) == (ErrorCode.MODEL_UNAVAILABLE, calls)
    assert "private" not in str(fault.value)


def test_a_server_without_json_mode_is_asked_without_it_from_then_on(models):
    models.script = lambda call: Raw(400) if "response_format" in call.body else {"count": 1}
    chat = Chat(ChatSettings("stand-in", models.url))
    assert [chat.ask("Count.", "", Count).value for _ in range(2)] == [Count(1)] * 2
    assert (len(models.calls), chat.usage) == (3, Usage(20, 6))


def test_calls_at_once_are_limited(models):
    pair, inside, most = threading.Barrier(2), [], []

    def script(call):
        inside.append(call)
        pair.wait(60)
        time.sleep(0.05)
        most.append(len(inside))
        inside.pop()
        return {"count": 1}

    models.script = script
    chat = Chat(ChatSettings("stand-in", models.url, concurrency=2))
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda number: chat.ask("Count.", number, Count), range(6)))
    assert max(most) == 2


@pytest.mark.parametrize("context", [4096, 4095, 2050])
def test_a_prompt_that_the_server_cut_silently_is_refused(models, context):
    models.replies({"count": 2})
    models.count_tokens = lambda call: min(context, len(str(call.body["messages"])))
    chat = Chat(ChatSettings("stand-in", models.url))
    assert chat.ask("Count.", "a", Count).value == Count(2)
    with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH") as caught:
        chat.ask("Count.", "a" * 5000, Count)
    assert caught.value.too_long and caught.value.blames_the_request


def test_a_prompt_of_a_round_length_is_tested_once_and_accepted(models):
    models.replies({"count": 2})
    models.count_tokens = lambda call: 4096 + 32 * ("max_tokens" in call.body)
    chat = Chat(ChatSettings("stand-in", models.url))
    assert [chat.ask("Count.", "a", Count).value for _ in range(3)] == [Count(2)] * 3
    assert len(models.calls) == 4


def test_a_correction_that_pushed_the_data_out_is_refused(models):
    models.replies("no JSON", {"count": 2})
    models.count_tokens = lambda call: 300 if len(call.body["messages"]) == 2 else 90
    with pytest.raises(ModelError, match="read only 90 tokens"):
        ask(models)
