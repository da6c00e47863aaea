import pytest

pytest.register_assert_rewrite("live_harness", "module_harness")

from live_harness import Lab, Simulator  # noqa: E402


@pytest.fixture(scope="session")
def built(build_dir):
    return build_dir / "tests/live"


@pytest.fixture
def lab(kerntime, built, tmp_path):
    return Lab(kerntime, built, tmp_path)


@pytest.fixture
def simulator(kerntime, built, tmp_path):
    return Simulator(kerntime, built, tmp_path)
