"""Generates slicegate/v1/ for a wheel, and gives an sdist the .proto files to do the same."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An sdist has proto/ and LICENSE beside this file. A clone has them at its root.
        root = Path(self.root)
        top = root if (root / "proto").is_dir() else (root / "../..").resolve()
        sources = sorted(top.glob("proto/slicegate/v1/*.proto"))
        if not sources:
            raise FileNotFoundError(
                f"no .proto files: build in a clone of Slicegate, or copy its proto/ to {root}"
            )
        is_sdist = self.target_name == "sdist"
        included = build_data["force_include"]
        if (top / "LICENSE").exists():
            included[str(top / "LICENSE")] = "LICENSE" if is_sdist else "slicegate/LICENSE"
        if is_sdist:
            included.update({str(each): each.relative_to(top).as_posix() for each in sources})
        else:
            self._generate(top / "proto", sources)

    def _generate(self, proto: Path, sources: list[Path]) -> None:
        stubs = Path(self.root, "slicegate/v1")
        shutil.rmtree(stubs, ignore_errors=True)
        kinds = ("python", "grpc_python", "mypy", "mypy_grpc")
        outputs = [f"--{kind}_out={self.root}" for kind in kinds]
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", f"-I{proto}", *outputs, *sources],
            check=True,
        )
        (stubs / "__init__.py").touch()
