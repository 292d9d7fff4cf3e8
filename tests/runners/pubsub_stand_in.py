"""Pub/Sub's Pull and Acknowledge over gRPC. Each line of standard input is published as a message.

It runs in the packaged environment, which has Google's message types.
"""

import json
import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import grpc
from google.pubsub_v1.types import PubsubMessage, PullResponse, ReceivedMessage

waiting = queue.Queue()


def pull(request, context):
    received = []
    with suppress(queue.Empty):
        line = waiting.get(timeout=0.3)
        message = PubsubMessage(
            data=line["data"].encode(), attributes=line["attributes"], publish_time=datetime.now(UTC)
        )
        received.append(ReceivedMessage(ack_id="1", message=message))
    return PullResponse.serialize(PullResponse(received_messages=received))


methods = {"Pull": pull, "Acknowledge": lambda request, context: b""}
handlers = {name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()}
server = grpc.server(
    ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("google.pubsub.v1.Subscriber", handlers)]
)
print(server.add_insecure_port("127.0.0.1:0"), flush=True)
server.start()
for text in sys.stdin:
    waiting.put(json.loads(text))
