"""Times one latency-bound run on one worker and on four. It needs an empty PostgreSQL database."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import measure
import tools

ROWS, IN_FLIGHT, LATENCY_MS = 10_000, 32, 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a postgres:// URL")
    parser.add_argument("--binaries", type=Path, default=Path("target/release"), help="holds assize and assize-mock")
    options = parser.parse_args()
    binaries = options.binaries.resolve()
    assize, store = tools.assize(binaries / "assize"), {"ASSIZE_STORE": options.store}
    walls = []
    with tempfile.TemporaryDirectory() as name, measure.mock(binaries / "assize-mock", assize.reply, LATENCY_MS) as url:
        folder = Path(name)
        command = [*assize.command(folder, measure.cases(folder, ROWS), IN_FLIGHT), "--distribute", "--no-cache"]
        env = measure.environment(folder, url) | store
        for count in (1, 4):
            workers = [
                subprocess.Popen([binaries / "assize", "worker"], cwd=folder, env=env, stderr=subprocess.DEVNULL)
                for _ in range(count)
            ]
            try:
                time.sleep(2)
                cost = measure.run(command, folder, url, store)
            finally:
                for worker in workers:
                    worker.terminate()
                    worker.wait()
            walls.append(cost.wall)
            print(f"{count} workers: {cost.wall:.1f} s for {cost.calls:,} calls")
    print(f"Four workers are {walls[0] / walls[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
