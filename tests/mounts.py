"""Changing what a command sees of the disk, with no root and no effect on anything else."""

import subprocess

import pytest


def with_an_empty_disk_at(folder, size="300k"):
    """The words to put before the command. Skips the test where users cannot mount."""
    words = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none "$0" && exec "$@"', str(folder)]
    if subprocess.run([*words, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    return words
