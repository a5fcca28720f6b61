"""A TCP proxy on loopback, which plays the address of a database: it can move, and it can go silent."""

import asyncio
from contextlib import asynccontextmanager, suppress


class Proxy:
    """A connection stays with the port that was `target` when it was made."""

    def __init__(self, target):
        self.target, self.port = target, 0
        self._links = set()
        self._muted = set()
        self.swallows_new = False

    def silence(self):
        """The open connections stay open and acknowledge every byte, but pass nothing on. Nor do they ever close."""
        self._muted |= self._links

    def cut(self):
        for client in [*self._links]:
            client.transport.abort()

    async def serve(self, from_client, client):
        self._links.add(client)
        if self.swallows_new:
            self._muted.add(client)
        with suppress(OSError):
            from_server, server = await asyncio.open_connection("127.0.0.1", self.target)
            replies = asyncio.create_task(self._pass_on(from_server, client, client))
            await self._pass_on(from_client, server, client)
            replies.cancel()
            server.close()
        client.close()
        self._links.discard(client)

    async def _pass_on(self, reader, writer, link):
        with suppress(OSError):
            while data := await reader.read(2**16):
                if link not in self._muted:
                    writer.write(data)
                    await writer.drain()
        if link not in self._muted:
            writer.close()


@asynccontextmanager
async def proxy_to(port):
    proxy = Proxy(port)
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    proxy.port = server.sockets[0].getsockname()[1]
    try:
        yield proxy
    finally:
        server.close()
        proxy.cut()
        await asyncio.sleep(0)
