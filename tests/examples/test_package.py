"""The Python package installs, and works away from the repository.

To save time, the builds use this environment's tools. scripts/check-examples has already made an
isolated build.
"""

import shutil
import sys
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from harness import ROOT, Daemon, output_of

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
APP = """
import slicegate
with slicegate.Client.from_environment() as client:
    print(slicegate.__file__, list(client.list_downlinks()))
"""


@pytest.fixture
def clone(tmp_path: Path) -> Path:
    """What the package is built from, with any uncommitted changes and with no generated file."""
    clone = tmp_path / "clone"
    paths = [".gitignore", "LICENSE", "examples/python", "proto/slicegate"]
    listing = ["git", "-C", str(ROOT), "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in output_of([*listing, *paths], {}).splitlines():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    return clone


def assert_installs_and_works(
    requirement: str, clone: Path, daemon: Daemon, licence: bool = True
) -> None:
    site = clone.parent / "site"
    output_of([*PIP, "install", *OFFLINE, "--target", str(site), requirement], {})
    shutil.rmtree(clone, ignore_errors=True)
    settings = daemon.settings_for("send") | {"PYTHONPATH": str(site)}
    printed = output_of([sys.executable, "-P", "-c", APP], settings)
    assert printed == f"{site}/slicegate/__init__.py []\n"
    for name in "py.typed", "v1/downlink_pb2.pyi":
        assert (site / "slicegate" / name).exists()
    assert (site / "slicegate/LICENSE").exists() == licence


def test_a_wheel_that_is_built_from_the_sdist(tmp_path: Path, clone: Path, daemon: Daemon) -> None:
    dist = tmp_path / "dist"
    hatchling = [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", str(dist)]
    output_of(["env", "-C", str(clone / "examples/python"), *hatchling], {})
    shutil.rmtree(clone)
    (sdist,) = dist.glob("*.tar.gz")
    output_of([*PIP, "wheel", *OFFLINE, "--wheel-dir", str(dist), str(sdist)], {})
    (wheel,) = dist.glob("*.whl")
    assert_installs_and_works(str(wheel), clone, daemon)


def test_a_bare_copy_of_the_folder(tmp_path: Path, clone: Path, daemon: Daemon) -> None:
    copy = (clone / "examples/python").rename(tmp_path / "copy")
    shutil.rmtree(clone)
    assert_installs_and_works(str(copy), copy, daemon, licence=False)


def test_the_compiled_api_is_up_to_date(tmp_path: Path) -> None:
    command = "protoc -Iproto -o{} proto/slicegate/v1/*.proto"
    kept, fresh = "examples/python/api.binpb", tmp_path / "api.binpb"
    output_of(["env", "-C", str(ROOT), "sh", "-c", command.format(fresh)], {})
    old, new = (FileDescriptorSet.FromString(each.read_bytes()) for each in (ROOT / kept, fresh))
    assert old == new, f"proto/ has changed, so run: {command.format(kept)}"


def test_a_git_url(clone: Path, daemon: Daemon) -> None:
    git = ["git", "-C", str(clone), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in "init", "add .", "commit --no-gpg-sign --message Test":
        output_of([*git, *command.split()], {})
    assert_installs_and_works(f"git+{clone.as_uri()}#subdirectory=examples/python", clone, daemon)
