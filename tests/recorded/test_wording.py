"""What the report says of real recordings, beyond the verdicts."""

import pytest


@pytest.mark.parametrize("suffix", ["", ".plain"])
def test_a_launch_through_cudalaunchkernelex_is_the_programs_own(report, text_of, suffix):
    result = report("second_variant_only_queried" + suffix)
    assert {kernel["launched_by"] for kernel in result["kernels"]} == {None}
    assert "variant<11> (launched" in text_of("second_variant_only_queried" + suffix)


def test_a_managed_variable_is_not_blamed_on_the_call_that_loaded_it(report):
    assert "a __managed__ variable" in report("managed_variable_survivors")["waits"][0]["message"]


@pytest.mark.parametrize(("name", "cover"), [("filter_chain_with_checks", 48), ("managed_sweeps_wait_each_time", 38)])
def test_a_redundant_wait_names_the_cover_that_remains(report, name, cover):
    messages = [wait["message"] for wait in report(name)["waits"] if wait["verdict"] == "redundant"]
    assert messages
    assert all(f"at line {cover} covers" in message for message in messages)


def test_a_wait_behind_a_host_function_waits_for_it(report):
    [wait] = report("host_function_consumes_download")["waits"]
    assert wait["waits_for"] == "cudaLaunchHostFunc at line 39"
    assert "a host function" in wait["message"]


@pytest.mark.parametrize(("name", "line"), [("side_stream_never_joined", 39), ("both_streams_awaited_in_turn", 24)])
def test_underfilling_is_noted_on_the_longest_launch(report, name, line):
    assert [finding["line"] for finding in report(name)["findings"] if finding["rule"] == "underfilled-gpu"] == [line]


def test_shapes_of_one_launch_get_one_note_and_rows_that_differ(report, text_of):
    rules = [finding["rule"] for finding in report("shared_tile_over_the_limit")["findings"]]
    assert rules.count("underfilled-gpu") == 1
    assert text_of("shared_tile_over_the_limit").count(" B shared]") == 3


def test_the_longest_run_stands_beside_a_median_with_a_warm_up(report):
    [kernel] = report("chrono_around_hash_launch")["kernels"]
    assert kernel["total_ns"] > kernel["longest_ns"] > 1.9 * kernel["execution_ns"]


def test_a_reading_says_what_part_is_kerntimes(text_of):
    assert "It read 58.1 µs (6.3 µs of it kerntime's)" in text_of("q5_columns_late_wait")


def test_kerntimes_work_beside_the_gpus_is_no_part_of_a_reading(text_of):
    assert "read 6.6 ms around 1 launch, and the GPU worked for 6.6 ms" in text_of("second_variant_only_queried")


def test_a_call_is_not_placed_after_itself(text_of):
    assert "thrust::replace in main, after thrust::replace" not in text_of("q2_replace.plain")
    assert "thrust::replace in main" in text_of("q2_replace.plain")
