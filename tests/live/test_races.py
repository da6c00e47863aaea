"""The probe under TSan, which ends the program with status 66 at the first race."""

import os
import shutil

import pytest

RUNS = [
    ("threads", "many_at_once", []),
    ("threads", "long_logs", []),
    ("threads", "busy_at_exit", []),
    ("threads", "busy_for_a_second", []),
    ("threads", "busy_for_a_second", ["--delay", "0.2", "--duration", "0.5"]),
    ("threads", "many_at_once", ["--max-size", "3"]),
    ("threads", "opened_by_another_thread", []),
    ("process", "exit_thread", []),
    ("profiler", "midway", []),
]


@pytest.mark.parametrize(("program", "scenario", "flags"), RUNS)
def test_the_probe_has_no_data_race(lab, built, tmp_path, program, scenario, flags):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(built / "tsan/lib")
    lab.executable = shutil.copy(lab.executable, tmp_path / "bin")
    lab.environment["TSAN_OPTIONS"] = "halt_on_error=1"
    # The path fills whole words, so its terminator has one to itself: see stand_ins/loader_names.cpp.
    plugin = lab.environment["OWN_PLUGIN"]
    lab.environment["OWN_PLUGIN"] = "/" * (-len(os.fsencode(plugin)) % 8) + plugin
    # GCC 12's TSan cannot cope with all the places where a newer kernel may put a library.
    fixed_addresses = ["setarch", "-R"] if lab.execute(["setarch", "-R", "true"]).returncode == 0 else []
    command = [lab.executable, "run", *flags, "-o", "run.kt", "--", *lab.command(f"{program}_tsan", scenario)]
    done = lab.execute([*fixed_addresses, *command])
    if "unexpected memory mapping" in done.stderr:
        pytest.skip("TSan cannot run on this kernel")
    assert done.returncode == 0, done.stderr
    assert "on Stand-in 0" in done.stderr, "the probe was at work"
