"""A TCP proxy on loopback that delays each direction, and counts round trips and connections."""

import asyncio
import threading
import time
from contextlib import suppress


class DelayProxy:
    """A round trip is counted each time a client speaks after its server has."""

    def __init__(self, port: int, round_trip_seconds: float) -> None:
        self._target, self._delay = port, round_trip_seconds / 2
        self.round_trips = self.connections = self.most_connections = 0
        self._loop = asyncio.new_event_loop()
        server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.port = server.sockets[0].getsockname()[1]
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _serve(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target)
        self.connections += 1
        self.most_connections = max(self.most_connections, self.connections)
        answered = [True]
        await asyncio.gather(
            self._pass_on(from_client, to_server, answered, is_client=True),
            self._pass_on(from_server, to_client, answered, is_client=False),
        )
        self.connections -= 1

    async def _pass_on(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        answered: list[bool],
        is_client: bool,
    ) -> None:
        waiting: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            while True:
                due, data = await waiting.get()
                await asyncio.sleep(due - time.monotonic())
                if not data:
                    return writer.close()
                writer.write(data)
                answered[0] |= not is_client

        delivering = asyncio.create_task(deliver())
        with suppress(ConnectionError):
            while data := await reader.read(2**20):
                if is_client and answered[0]:
                    self.round_trips, answered[0] = self.round_trips + 1, False
                waiting.put_nowait((time.monotonic() + self._delay, data))
        waiting.put_nowait((time.monotonic() + self._delay, b""))
        await delivering
