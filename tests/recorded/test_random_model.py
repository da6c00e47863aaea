"""The reference model that judges kerntime on random programs must itself be right."""

import pytest
from random_programs import (
    LEGACY,
    await_event,
    copy,
    device_wait,
    event_wait,
    free,
    generate,
    hazards,
    host_read,
    host_write,
    kernel,
    needed_waits,
    record,
    source_of,
    stream_wait,
)


@pytest.mark.parametrize(
    ("first", "second", "ordered"),
    [
        ("nonblocking0", "nonblocking0", True),
        (LEGACY, "blocking0", True),
        ("blocking0", LEGACY, True),
        ("blocking0", "blocking1", False),
        (LEGACY, "nonblocking0", False),
        ("nonblocking0", LEGACY, False),
    ],
)
def test_only_one_stream_or_the_legacy_stream_orders_work(first, second, ordered):
    operations = [kernel(first, writes="device0"), kernel(second, reads="device0")]
    assert hazards(operations) == (set() if ordered else {(0, 1)})


def test_two_reads_are_no_hazard():
    assert hazards([copy("device0", "pinned0", LEGACY), host_read("pinned0"), host_write("pinned0")]) == {(0, 2)}


def test_an_event_orders_only_what_came_before_its_latest_record():
    write, read = kernel("blocking0", writes="device0"), kernel("blocking1", reads="device0")
    mark, join = record("event0", "blocking0"), await_event("blocking1", "event0")
    assert hazards([write, mark, join, read]) == set()
    assert hazards([mark, write, join, read]) == {(1, 3)}
    assert hazards([write, mark, record("event0", "nonblocking0"), join, read]) == {(0, 4)}


def test_a_stream_that_awaits_an_event_does_not_hold_the_host():
    start = [kernel("blocking0", writes="mapped0"), record("event0", "blocking0")]
    assert hazards([*start, await_event(LEGACY, "event0"), host_read("mapped0")]) == {(0, 3)}
    assert hazards([*start, event_wait("event0"), host_read("mapped0")]) == set()


def test_a_plain_copy_holds_the_host_unless_it_stays_on_the_device():
    write, read = kernel("blocking0", writes="managed0"), host_read("managed0")
    assert hazards([write, copy("pageable0", "device0"), read]) == set()
    assert hazards([write, copy("device1", "device0"), read]) == {(0, 2)}


def test_a_pageable_upload_releases_its_source_but_may_still_be_in_transit():
    operations = [copy("device0", "pageable0"), free("pageable0"), kernel("nonblocking0", reads="device0")]
    assert hazards(operations) == {(0, 2)}


def test_either_of_two_waits_may_go_but_not_both():
    operations = [kernel("blocking0", reads="device0"), stream_wait("blocking0"), device_wait(), free("device0")]
    assert needed_waits(operations) == []
    assert hazards(operations, without={1, 2}) == {(0, 3)}


def test_a_wait_is_needed_when_it_alone_orders_two_streams():
    write, read = kernel("blocking0", writes="device0"), kernel("blocking1", reads="device0")
    assert needed_waits([write, stream_wait("blocking0"), read, device_wait()]) == [1]


def test_a_seed_fixes_the_program():
    assert generate(5) == generate(5)
    assert generate(5).operations != generate(6).operations


def test_each_operation_is_on_the_line_given_for_it():
    batch = [generate(seed) for seed in range(20)]
    text, first_lines = source_of(batch)
    lines = [line.strip() for line in text.splitlines()]
    for program, first in zip(batch, first_lines, strict=True):
        assert lines[first - 1 :][: len(program.operations)] == [operation.text for operation in program.operations]
