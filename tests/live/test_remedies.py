"""The fixes that a trial makes from outside, on the simulator. A program fails if its work was reordered or lost."""

import pytest


@pytest.fixture
def counts(simulator, built):
    simulator.environment["LD_LIBRARY_PATH"] += f":{built.parents[1]}/lib/kerntime"

    def of(scenario):
        done = simulator.execute(simulator.command("remedied", scenario))
        assert done.returncode == 0, done.stderr
        return [int(word) for word in done.stdout.split()]

    return of


def test_launches_that_repeat_go_as_graphs_and_are_out_before_a_wait(counts):
    assert counts("repeating_launches")[0] > 2700


def test_launches_that_never_repeat_go_as_they_came(counts):
    assert counts("launches_that_never_repeat") == [0]


def test_only_the_sites_own_memory_is_kept_and_no_block_is_given_out_twice(counts):
    reused, allocated, freed = counts("allocations")
    assert (reused, allocated, freed) == (18, 12, 10)


def test_a_buffer_is_pinned_once(counts):
    assert counts("uploads_from_one_buffer") == [10, 1]


def test_a_buffer_that_was_mapped_anew_is_not_copied_through_its_old_pages(counts):
    assert counts("uploads_from_new_buffers") == [1, 0]
