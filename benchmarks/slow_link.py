"""Relay a port on this machine over a poor link: 150 ms of round trip, and 256 kbit/s each way.

Usage: python benchmarks/slow_link.py LISTEN_PORT TARGET_PORT
"""

import asyncio
import sys

ONE_WAY_SECONDS = 0.075
BYTES_PER_SECOND = 256_000 / 8


async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    loop = asyncio.get_running_loop()
    while data := await reader.read(1024):
        await asyncio.sleep(len(data) / BYTES_PER_SECOND)
        loop.call_later(ONE_WAY_SECONDS, writer.write, data)
    loop.call_later(ONE_WAY_SECONDS, writer.close)


async def main(listen: int, target: int) -> None:
    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = await asyncio.start_server(relay, "127.0.0.1", listen)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
