"""occupancy, and the deviceQuery pastes that it reads."""

import json
import re
import subprocess

import pytest

TODAY = """Device 0: "Tesla K20m"
  CUDA Driver Version / Runtime Version          9.0 / 9.0
  CUDA Capability Major/Minor version number:    3.5
  Total amount of global memory:                 4743 MBytes (4972937216 bytes)
  (013) Multiprocessors, (192) CUDA Cores/MP:    2496 CUDA Cores
  Maximum number of threads per multiprocessor:  2048
"""
CUDA_4 = """Device 1: "GeForce GTX 570"
  CUDA Driver Version / Runtime Version          4.0 / 4.0
  CUDA Capability Major/Minor version number:    2.0
  (15) Multiprocessors x (32) CUDA Cores/MP:     480 CUDA Cores
"""
CUDA_3_2 = """Device 0: "GeForce GTX 570"
  CUDA Driver Version:                           3.20
  CUDA Capability Major/Minor version number:    2.0
  Multiprocessors x Cores/MP = Cores:            15 (MP) x 32 (Cores/MP) = 480 (Cores)
"""
CUDA_3_0 = """Device 0: "GeForce GTX 570"
  CUDA Driver Version:                           3.0
  CUDA Capability Major revision number:         2
  CUDA Capability Minor revision number:         0
  Number of multiprocessors:                     15
"""


@pytest.fixture
def occupancy(kerntime, tmp_path):
    def run(*arguments, paste=None):
        if paste is not None:
            (tmp_path / "paste.txt").write_bytes(paste if isinstance(paste, bytes) else paste.encode())
        done = subprocess.run(
            [kerntime, "occupancy", "--json", "-", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == (2 if done.stderr else 0) and len(done.stderr.splitlines()) <= 1
        return done.stderr or json.loads(done.stdout)

    return run


@pytest.mark.parametrize("name", ["gtx570", "GeForce GTX 570", "NVIDIA gtx-570"])
def test_a_gtx_570_is_suggested_30_blocks_of_768(occupancy, name):
    assert occupancy("--device", name)["suggested"] == {"block": 768, "grid": 30}


@pytest.mark.parametrize(
    "paste",
    [
        TODAY,
        TODAY.replace("\n", "\r\n"),
        " ".join(TODAY.split()),
        "".join(f"> {line}\n" for line in TODAY.splitlines()),
        TODAY.replace("  ", "\u00a0 ").replace('"Tesla K20m"', "\u201cTesla K20m\u201d"),
        TODAY.replace("\n", "<br>").replace('"', "&quot;"),
        f"My Device 3: it has 99 multiprocessors, I think.\n```\n{TODAY}```\nAny ideas?",
        TODAY.encode("utf-16"),
    ],
)
def test_a_paste_is_read_however_it_travelled(occupancy, paste):
    result = occupancy("--device", "paste.txt", "--block", "1024", "--grid", "2097152", paste=paste)
    assert (result["device"], result["blocks_per_sm"], round(result["waves"], 1)) == ("Tesla K20m", 2, 80_659.7)


def test_colour_codes_are_passed_over(occupancy):
    coloured = re.sub(r"\b\d+\.?\d*", "\x1b[01;32m\\g<0>\x1b[0m\x1b[K", TODAY)
    assert occupancy("--device", "paste.txt", paste=coloured) == occupancy("--device", "paste.txt", paste=TODAY)


def test_cards_with_no_headings_are_counted_in_order(occupancy):
    card = "CUDA Capability Major/Minor version number: {}\n({}) Multiprocessors\n"
    first = occupancy("--device", "paste.txt", paste=card.format(6.1, 20) + card.format(5.2, 13))
    assert first["multiprocessors"] == 20 and "paste.txt:1" in first["notes"][0]["message"]
    second = occupancy("--device", "paste.txt:1")
    assert (second["compute_capability"], second["multiprocessors"]) == ("5.2", 13)
    assert "there is no device 1" in occupancy("--device", "paste.txt:1", paste=card.format(6.1, 20))
    assert "lacks the line" in occupancy("--device", "paste.txt:1", paste="")


@pytest.mark.parametrize("size", ["48K", "48k", "48KB", "48 KiB"])
def test_shared_memory_may_have_a_unit(occupancy, size):
    assert occupancy("--device", "h100", "--shared", size) == occupancy("--device", "h100", "--shared", "49152")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("NVIDIA B300 SXM6 AC", ("10.3", 148)),
        ("GB200", ("10.0", 152)),
        ("H20", ("9.0", 78)),
        ("H800 PCIe", ("9.0", 114)),
    ],
)
def test_recent_cards_are_known(occupancy, name, expected):
    card = occupancy("--device", name)
    assert (card["compute_capability"], card["multiprocessors"]) == expected


@pytest.mark.parametrize("paste", [CUDA_4, CUDA_3_2, CUDA_3_0, CUDA_4.partition("\n")[2]])
def test_older_wordings_are_read(occupancy, paste):
    assert occupancy("--device", "paste.txt", paste=paste)["suggested"] == {"block": 768, "grid": 30}


def test_of_several_devices_it_takes_the_first_and_says_how_to_choose(occupancy):
    first = occupancy("--device", "paste.txt", paste=TODAY + CUDA_4)
    assert first["device"] == "Tesla K20m" and "paste.txt:1" in first["notes"][0]["message"]
    assert occupancy("--device", "paste.txt:1")["device"] == "GeForce GTX 570"
    assert "there is no device 2" in occupancy("--device", "paste.txt:2")


def test_only_the_chosen_device_must_be_whole(occupancy):
    assert occupancy("--device", "paste.txt:1", paste=TODAY.replace("3.5", "1.1") + CUDA_4)["multiprocessors"] == 15


@pytest.mark.parametrize(
    ("name", "capability", "multiprocessors"),
    [
        ("NVIDIA H100 80GB HBM3", "9.0", 132),
        ("NVIDIA H100 PCIe", "9.0", 114),
        ("NVIDIA A100-SXM4-40GB", "8.0", 108),
        ("Tesla V100-PCIE-16GB", "7.0", 80),
        ("NVIDIA RTX 6000 Ada Generation", "8.9", 142),
        ("4090", "8.9", 128),
        ("570", "2.0", 15),
        ("8.6", "8.6", None),
        ("compute_120", "12.0", None),
    ],
)
def test_a_card_is_known_by_its_usual_names(occupancy, name, capability, multiprocessors):
    result = occupancy("--device", name)
    assert (result["compute_capability"], result["multiprocessors"]) == (capability, multiprocessors)


def test_the_limiter_is_named(occupancy):
    def limit(*flags):
        result = occupancy("--device", "h100", "--block", *flags)
        return result["blocks_per_sm"], result["occupancy"], result["limiter"]

    assert limit("16x16", "--registers", "64") == (4, 0.5, "registers")
    assert limit("256", "--shared", "100000") == (2, 0.25, "shared memory")
    assert limit("768", "--registers", "34") == (2, 0.75, "registers")
    assert limit("1024", "--registers", "32") == (2, 1, "threads")
    assert limit("32") == (32, 0.5, "blocks")


@pytest.mark.parametrize(
    ("arguments", "paste", "words"),
    [
        (["gtx571"], None, "Near names: gtx570"),
        (["GTX 1060 3GB"], None, "Near names: gtx1060"),
        (["h100", "--block", "1x1x128"], None, "along z is beyond the limit of 64"),
        (["gtx570", "--grid", "100000"], None, "along x is beyond the limit of 65535"),
        (["sm_13"], None, "compute capability 1.3 is not known"),
        (["h100", "--block", "1025"], None, "limit of 1024"),
        (["h100", "--block", "1024", "--registers", "65"], None, "limit of 65536"),
        (["gtx570", "--registers", "64"], None, "limit of 63"),
        (["k20m", "--shared", "49153"], None, "limit of 49152"),
        (["h100", "--block", "0"], None, "--block takes a count of 1 or more"),
        (["absent.txt"], None, "cannot read absent.txt: No such file"),
        (
            ["paste.txt"],
            TODAY.replace("Major/Minor", ""),
            'lacks the line "CUDA Capability Major/Minor version number"',
        ),
        (
            ["paste.txt"],
            TODAY.replace("(013) Multi", "") + CUDA_4,
            "Tesla K20m lacks the line with the number of multi",
        ),
    ],
)
def test_bad_input_names_the_cause(occupancy, arguments, paste, words):
    assert words in occupancy("--device", *arguments, paste=paste)
