import pytest

from tests.faults import receipts
from tests.faults.checker import check
from tests.faults.harness import run
from tests.faults.planting import plant_one_of_each
from tests.faults.quiet import SLOW
from tests.support.kafka import new_broker


@pytest.fixture(autouse=True)
def _needs_kafka(tmp_path):
    new_broker(tmp_path / "probe")


@pytest.mark.timeout(1200)
async def test_every_fault_strikes_and_no_promise_breaks(tmp_path):
    planted = {}

    async def check_then_plant(finished):
        found = await check(finished)
        await plant_one_of_each(finished)
        planted.update((await check(finished))[1])
        return found

    seen, faults = await run(tmp_path, size=800, seed=2, rounds=1, check=check_then_plant)
    del faults[SLOW]  # Other tests share the processors.
    assert {name: count for name, count in faults.items() if count} == {}
    assert [name for name, count in planted.items() if not count] == []
    assert min(seen["answered"], seen["erased"], seen["rework rounds"], seen["team versions used"] - 2) > 0


@pytest.mark.timeout(600)
async def test_each_invoice_is_paid_once_although_a_worker_is_killed(tmp_path):
    planted = {}

    async def check_then_plant(*run_so_far):
        found = await receipts.check(*run_so_far)
        await receipts.plant_one_of_each(*run_so_far)
        planted.update((await receipts.check(*run_so_far))[1])
        return found

    seen, faults = await receipts.run(tmp_path, count=200, kills=1, seed=2, check=check_then_plant)
    assert {name: count for name, count in faults.items() if count} == {}
    assert [name for name, count in planted.items() if not count] == []
    assert seen["invoices paid"] == 20


async def test_the_checker_fails_without_the_ledger(tmp_path):
    _, faults = await run(tmp_path, size=300, questions=1, rate=200, seed=2, rounds=0, ledger=False)
    assert faults["differing copies of a result"] > 0
