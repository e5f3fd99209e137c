"""Strike running jobs with random faults, and print what was lost and what was repeated.

uv run python -m scripts.inject_faults --faults 200
"""

import argparse
import asyncio
import multiprocessing
import os
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from unittest.mock import patch

from scripts.faults.trials import MODEL_FAULTS, PROCESS_FAULTS, Verdict, bench
from scripts.own_service import own_environment, temporary_home


async def _trials(seed: str, count: int) -> list[Verdict]:
    """Run `count` trials on one service. A fault that comes after its job has ended is not counted."""
    chance, verdicts = random.Random(seed), list[Verdict]()
    with temporary_home() as home:
        async with bench(home) as service:
            while len(verdicts) < count:
                fault = chance.choice([*PROCESS_FAULTS, *MODEL_FAULTS])
                jobs = [job for job in service.jobs.values() if job.calls_model or fault not in MODEL_FAULTS]
                verdict = await service.trial(fault, [chance.choice(jobs).name], chance.uniform(0, 0.8))
                if verdict.struck or not verdict.passed:
                    verdicts.append(verdict)
                    print("ok  " if verdict.passed else "FAIL", verdict, file=sys.stderr, flush=True)
    return verdicts


def _lane(seed: str, count: int) -> list[Verdict]:
    with patch.dict(os.environ, own_environment({}), clear=True):
        return asyncio.run(_trials(seed, count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--services", type=int, default=3, help="services side by side; most of a trial is waiting")
    parser.add_argument("--seed", type=int, default=86)
    options = parser.parse_args()
    lanes = range(options.services)
    counts = [len(range(lane, options.faults, options.services)) for lane in lanes]
    with ProcessPoolExecutor(options.services, multiprocessing.get_context("spawn")) as pool:
        verdicts = [each for lane in pool.map(_lane, (f"{options.seed}/{n}" for n in lanes), counts) for each in lane]
    print(
        "| Fault | Times | Runs that lost something | Calls repeated | Most in one run | Slowest end |\n"
        + "|---" * 6
        + "|"
    )
    for fault in (*PROCESS_FAULTS, *MODEL_FAULTS):
        if found := [verdict for verdict in verdicts if verdict.fault == fault]:
            lost, repeated = sum(bool(each.lost) for each in found), [each.repeated for each in found]
            slowest = max(each.seconds for each in found)
            print(f"| {fault} | {len(found)} | {lost} | {sum(repeated)} | {max(repeated)} | {slowest:.0f} s |")
    sys.exit(not all(verdict.passed for verdict in verdicts))


if __name__ == "__main__":
    main()
