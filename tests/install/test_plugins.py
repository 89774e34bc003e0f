"""What the plugins offer to the process that loads them, and what they bring into it."""

import re
import subprocess

import pytest
from cluster.host import BUILD

ENTRY_POINTS = {
    "select_cons_tres_cohort.so": "plugin_.*|init|fini|select_p_.*",
    "priority_cohort.so": "plugin_.*|init|fini|priority_p_.*",
    "preempt_cohort.so": "plugin_.*|init|fini|preempt_p_.*",
    "spank_cohort.so": "plugin_.*|spank_.*|slurm_spank_.*",
    "cohort_engine.so": "cohort_.*",
}


def inspect(plugin, *command):
    return subprocess.check_output([*command, BUILD / "plugin/.libs" / plugin], text=True)


@pytest.mark.parametrize("plugin", ENTRY_POINTS)
def test_only_entry_points_are_exported(plugin):
    symbols = inspect(plugin, "nm", "--dynamic", "--defined-only", "--format=just-symbols").split()
    assert symbols
    assert [symbol for symbol in symbols if not re.fullmatch(ENTRY_POINTS[plugin], symbol)] == []


@pytest.mark.parametrize("plugin", ENTRY_POINTS)
def test_binding_is_lazy_and_only_the_engine_needs_libraries(plugin):
    section = inspect(plugin, "readelf", "--dynamic")
    assert "NOW" not in section
    needed = set(re.findall(r"\(NEEDED\).*\[lib(.*)\.so", section))
    engine_only = {"yaml-cpp", "hwloc", "fmt", "z"} if plugin == "cohort_engine.so" else set()
    assert needed <= {"c", "m", "dl", "pthread", "gcc_s", "stdc++"} | engine_only
