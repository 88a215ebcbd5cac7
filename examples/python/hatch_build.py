"""Generates slicegate/v1/ for a wheel, and gives an sdist the .proto files to do the same.

A bare copy of this folder has no .proto files, and uses api.binpb, which protoc compiled from them
without their comments. tests/examples/test_package.py fails if that file is out of date.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An sdist has proto/ and LICENSE beside this file. A clone has them at its root.
        root = Path(self.root)
        clone = (root / "../..").resolve()
        in_clone = (clone / "proto/slicegate").is_dir() and not (root / "proto").is_dir()
        top = clone if in_clone else root
        sources = sorted(top.glob("proto/slicegate/v1/*.proto"))
        is_sdist = self.target_name == "sdist"
        included = build_data["force_include"]
        if (top / "LICENSE").exists():
            included[str(top / "LICENSE")] = "LICENSE" if is_sdist else "slicegate/LICENSE"
        if is_sdist:
            included.update({str(each): each.relative_to(top).as_posix() for each in sources})
        elif sources:
            self._generate(f"-I{top / 'proto'}", *map(str, sources))
        else:
            files = FileDescriptorSet.FromString((root / "api.binpb").read_bytes()).file
            self._generate("--descriptor_set_in=api.binpb", *(each.name for each in files))

    def _generate(self, *inputs: str) -> None:
        stubs = Path(self.root, "slicegate/v1")
        shutil.rmtree(stubs, ignore_errors=True)
        kinds = ("python", "grpc_python", "mypy", "mypy_grpc")
        outputs = [f"--{kind}_out=." for kind in kinds]
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", *outputs, *inputs],
            cwd=self.root,
            check=True,
        )
        (stubs / "__init__.py").touch()
