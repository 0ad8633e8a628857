"""Every kernel entry gives the same pixels on devices that offer less. HYPOTHESIS_PROFILE=long runs more cases."""

import re

import pytest

import magickcl
from conftest import device_for
from magickcl.engine.calls import PROGRAMS
from tests.safety.kernel_cases import CASES, CHOSEN, CHOSEN_FOR_GPU, EACH_ENTRY, assert_same_pixels, planned_kernels

_ISAS = ["", "avx512", "avx512vbmi"]


def modest_gpu():
    return device_for("tiles").restricted(doubles=False, local_memory=32 << 10, max_group=256)


def planned_for_all(names):
    """Only planned, so the host's own instructions don't matter."""
    planned = [name for name in names if CASES[name].explain]
    with_permutes = device_for("strips").restricted(isa="avx512")
    devices = device_for("tiles"), device_for("strips").restricted(isa="")
    return planned_kernels(planned, with_permutes) + [
        one for device in devices for one in planned_kernels(names, device)
    ]


def files_in(kernels):
    text = "".join({code.text for kernel in kernels for code in kernel.codes})
    return set(re.findall(r"#define FILE_(\w+)", text))


def files_with(pattern):
    files = [file for file in PROGRAMS.rglob("*.cl") if re.search(pattern, file.read_text("utf-8"))]
    return {re.sub(r"\W", "_", str(file.relative_to(PROGRAMS))) for file in files}


def test_the_cases_reach_every_program():
    entries = files_with(r"INLINE void \w+\(const context \*k, \w+ real \*scratch, box b")
    assert len(entries) > 20
    assert entries - files_in(planned_for_all(EACH_ENTRY)) == set()
    # quantum.cl is a template, and part of every program.
    assert files_with("") - files_in(planned_for_all(CASES)) == {"engine_quantum_cl"}


@pytest.mark.parametrize("name", CHOSEN_FOR_GPU)
def test_a_gpu_with_no_doubles_and_little_memory(name):
    case, device = CASES[name], modest_gpu()
    if case.doubles:
        with magickcl.use(device), pytest.raises(magickcl.DeviceError, match="double arithmetic"):
            case.run()
        return
    with magickcl.use(device):
        found = case.run()
    assert_same_pixels(name, found, case.run())
    # The device that stands in has more, and would not complain.
    for kernel in planned_kernels([name], device):
        across, down = kernel.schedule.group
        assert across * down <= 256 and kernel.schedule.scratch <= 32 << 10
        assert not any("-DDOUBLE=1" in code.options for code in kernel.codes)
        for code in kernel.codes:
            # Naming a double, or a builtin of Clang's, is then an error.
            poisoned = "#define double no_doubles\n#define __builtin_shufflevector no_builtins\n" + code.text
            assert device.open().build(poisoned, (*code.options, "-cl-std=CL1.2")).kernel_names == "run"


@pytest.mark.parametrize("name", CHOSEN)
def test_a_cpu_with_fewer_instructions(name):
    device = device_for("strips")
    with magickcl.use(device_for("tiles") if device.target.isa == "" else device):
        expected = CASES[name].run()
    for isa in _ISAS[: _ISAS.index(device.target.isa)] or [""]:
        with magickcl.use(device.restricted(isa=isa)):
            assert_same_pixels(name, CASES[name].run(), expected)
