"""Memory and caches level off. HYPOTHESIS_PROFILE=long makes it 10,000 calls; a GPU is used if there is one."""

import json
import os

import pytest

CALLS = 10_000 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 500
# How far each may move over the last half of the calls, as caches swap larger entries for smaller ones.
SLACK = {"host bytes": 12 << 20, "pool bytes": 4 << 20, "objects": 1500, "cached values": 8, "programs": 2, "queues": 4}
SLACK |= {"driver's queues": 4, "threads": 4}


@pytest.mark.parametrize(
    ("schedule_name", "kinds"),
    [
        ("strips", ["numpy", "pillow", "resident"]),
        ("tiles", ["numpy", "resident"]),
        pytest.param("strips", ["wand"], marks=pytest.mark.wand),
    ],
    ids=["strips", "tiles", "wand"],
    indirect=["schedule_name"],
)
def test_everything_levels_off(machine, schedule_name, kinds):
    script = f"""
    import json
    from tests.safety.leaks import holdings, mixed_calls
    use_schedule({schedule_name!r})
    for half in (range({CALLS // 2}), range({CALLS // 2}, {CALLS})):
        mixed_calls(half, {kinds!r})
        print(json.dumps(holdings()))
    """
    process = machine.start(script)
    before, after = map(json.loads, machine.finish(process, seconds=90 + CALLS / 10).splitlines())
    print(before, after, sep="\n")
    assert [name for name in before if after[name] - before[name] > SLACK.get(name, 0)] == []
