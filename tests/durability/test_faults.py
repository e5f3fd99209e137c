"""A seeded subset of `scripts/inject_faults.py`, on a service of real processes."""

import pytest

from scripts.faults.trials import PROCESS_FAULTS, bench
from scripts.own_service import temporary_home


@pytest.fixture(scope="module")
async def service():
    with temporary_home() as home:
        async with bench(home) as made:
            yield made


@pytest.mark.parametrize(
    "fault", [name if "kill" in name else pytest.param(name, marks=pytest.mark.slow) for name in PROCESS_FAULTS]
)
async def test_four_jobs_struck_at_once_lose_nothing_and_repeat_only_calls_in_flight(service, fault):
    verdict = await service.trial(fault, list(service.jobs), 0.5)
    assert verdict.lost == []
    assert verdict.struck
    assert verdict.repeated <= verdict.may_repeat
