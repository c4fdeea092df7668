"""Each dialect's CPU time a round and a streamed piece, beside Chat Completions'. The server is another process."""

import asyncio
import multiprocessing
import os
import sys
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from contender import make_tool

from roundel import Agent, connect

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.helpers import Playback, body_of
from support.providers import MODELS, streamed, whole

CALLS = 5
RUNS = 40
PIECES = 2000
REPEATS = 9


class Seconds(NamedTuple):
    a_round: float
    a_piece: float


def serve(address):
    stream = cache(lambda dialect: streamed(dialect, [" word"] * PIECES))

    def respond(request):
        dialect = request.path.split("/")[1]
        if b"stream please" in request.raw:
            return {**stream(dialect), "pieces": lambda _: [body_of(stream(dialect))]}
        done = request.raw.count(b"1250.00") // 90
        return (
            whole(dialect, "End.")
            if done == CALLS
            else whole(dialect, "", [(f"c{done}", "ledger_1", {"account": f"A{done}"})])
        )

    with Playback(respond) as server:
        address.put(server.url)
        time.sleep(600)


async def measure(agent):
    began = time.process_time()
    for _ in range(RUNS):
        assert len((await agent.arun("go")).calls) == CALLS
    middle = time.process_time()
    for _ in range(3):
        assert len([event async for event in agent.stream("stream please")]) > PIECES
    return Seconds((middle - began) / RUNS / (CALLS + 1), (time.process_time() - middle) / 3 / PIECES)


async def main(url):
    os.environ.update(AWS_ACCESS_KEY_ID="AKID", AWS_SECRET_ACCESS_KEY="secret")
    tools = [make_tool(n, False) for n in range(30)]
    models = {name: connect(MODELS[name], base_url=f"{url}/{name}", api_key="x") for name in MODELS}
    models["bedrock, signed"] = connect(MODELS["bedrock"], base_url=f"{url}/bedrock")
    agents = {name: Agent(model, tools) for name, model in models.items()}
    runs = [{name: await measure(agent) for name, agent in agents.items()} for _ in range(REPEATS + 1)][1:]
    print("| dialect | a round, ms | of Chat's | a piece, µs | of Chat's |\n|---|---|---|---|---|")
    for name in agents:
        a_round = median(run[name].a_round for run in runs)
        a_piece = median(run[name].a_piece for run in runs)
        round_ratio = median(run[name].a_round / run["openai_chat"].a_round for run in runs)
        piece_ratio = median(run[name].a_piece / run["openai_chat"].a_piece for run in runs)
        print(f"| {name} | {a_round * 1e3:.2f} | {round_ratio:.2f}x | {a_piece * 1e6:.1f} | {piece_ratio:.2f}x |")


if __name__ == "__main__":
    address = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(address,), daemon=True).start()
    asyncio.run(main(address.get()))
