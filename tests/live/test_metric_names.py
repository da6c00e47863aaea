import subprocess

import pytest


def test_each_family_of_chips_is_asked_for_counters_that_it_has(built):
    chips = ["TU104", "GA102", "AD102", "GH100", "GB100", "GB202", "GB206", "GA10B"]
    version, *answers = subprocess.check_output([built / "metric_names", *chips], text=True).splitlines()
    if int(version) < 130000:
        pytest.skip("needs the CUPTI of CUDA 13")
    assert [answer.split()[:2] for answer in answers[:7]] == [
        *[["dram__bytes_read.sum", "dram__bytes_write.sum"]] * 5,
        *[["dram__bytes_op_read.sum", "dram__bytes_op_write.sum"]] * 2,
    ]
    assert answers[7] == "this GPU's chip, GA10B, has no dram__bytes_read.sum"
