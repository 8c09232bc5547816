"""Hatch's hook for the wheel. Cargo builds the native module, the commands and the C libraries in one run."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROFILE = os.environ.get("ANYWARP_CARGO_PROFILE", "release")
COMMANDS = ["anywarp", "anywarp-replay", "anywarp-jobs"]
# `anywarp exec` looks for these in ../lib/anywarp.
C_LIBRARIES = ["amdhip64", "anywarp_cuda", "anywarp_opencl"]


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = self.build()
        native = "anywarp/_native.pyd" if sys.platform == "win32" else "anywarp/_native.abi3.so"
        build_data["force_include"][built["anywarp_python"]] = native
        build_data["shared_scripts"] |= {built[name]: Path(built[name]).name for name in COMMANDS}
        build_data["shared_data"] |= {built[name]: f"lib/anywarp/{Path(built[name]).name}" for name in C_LIBRARIES}
        build_data["shared_data"][str(Path(self.root, "cuda"))] = "lib/anywarp/cuda"
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def build(self) -> dict[str, str]:
        """The path of each executable and dynamic library, by its name."""
        command = ["cargo", "build", "--locked", "--workspace", "--profile", PROFILE, "--message-format=json-render-diagnostics"]
        try:
            lines = subprocess.run(command, cwd=self.root, stdout=subprocess.PIPE, check=True, text=True).stdout.splitlines()
        except FileNotFoundError:
            sys.exit("anywarp is built with Rust, and `cargo` is not on PATH; see https://rustup.rs")
        artifacts = [message for message in map(json.loads, lines) if message["reason"] == "compiler-artifact"]
        wanted = [artifact for artifact in artifacts if {"bin", "cdylib"} & set(artifact["target"]["kind"])]
        return {artifact["target"]["name"]: artifact["filenames"][0] for artifact in wanted}
