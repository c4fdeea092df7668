"""The CPU time that Roundel and its peers spend around the model, in one run against one scripted server.

Each peer is installed once, with pip, into an environment of its own under Roundel's cache folder.
"""

import argparse
import asyncio
import compileall
import json
import subprocess
import sys
import venv
from pathlib import Path
from statistics import median

from contender import JOBS, PACKAGES

import roundel
from roundel.base.home import cache
from roundel.testing import ScriptedModel, ScriptedServer, call


async def script(request):
    """The prompt names the job."""
    job = JOBS[request.messages[0].text]
    done = sum(message.role == "tool" for message in request.messages)
    await asyncio.sleep(job.model_seconds)
    return (
        call(f"ledger_{done % 30}", account=f"A{done}", months=2) if done < job.calls else "End." + " more" * job.words
    )


def interpreter(name):
    if name.startswith("roundel"):
        return sys.executable
    home = cache() / "peers" / name
    if not (home / "installed").exists():
        venv.create(home, clear=True, with_pip=True)
        subprocess.run([home / "bin/python", "-m", "pip", "install", "--quiet", *PACKAGES[name]], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def measure(name, job, server):
    command = [interpreter(name), Path(__file__).with_name("contender.py"), name, job, server.url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if done.returncode:
        sys.exit(f"{name} failed at {job}:\n{done.stderr}")
    server.bodies.clear()
    server.model.requests.clear()
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PACKAGES, default=list(PACKAGES))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    compileall.compile_dir(roundel.__path__[0], quiet=1)  # as pip has done for the peers
    names = ["roundel", "roundel+sqlite", *options.peers]
    print("| job |", " | ".join(names), "| best peer / roundel |\n" + "|---" * (len(names) + 2) + "|")
    with ScriptedServer(ScriptedModel(script, context_window=10**7)) as server:
        for job in options.jobs:
            # Taking turns spreads a noisy moment over all of them.
            runs = [{name: measure(name, job, server) for name in names} for _ in range(options.repeat)]
            for key, label in [("ms", JOBS[job].label), *[("mb", "the same, peak MB")] * (JOBS[job].at_once > 1)]:
                row = {name: median(run[name][key] for run in runs) for name in names}
                best = min((row[name] for name in options.peers if name != "bare"), default=0)
                cells = " | ".join(f"{value:.3g}" if value < 999 else f"{value:,.0f}" for value in row.values())
                print(f"| {label} | {cells} | {best / row['roundel']:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
