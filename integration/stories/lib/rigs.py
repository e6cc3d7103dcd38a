"""Plays a script inside its rig: a network namespace that has only loopback, with the cloud's stand-in."""
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LIB = Path(__file__).resolve().parent
REPOSITORY = LIB.parents[2]
RIGS = Path(os.environ.get("HIST_RIGS", REPOSITORY.parent / "shared/rigs")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))


@dataclass
class Played:
    succeeded: bool
    work: Path  # holds backend/ and logs/
    paths: dict[Path, str]  # folders of this machine, and what to call each in a recording


def scripts(folder: str) -> dict[str, Path]:
    return {script.stem.replace("_", "-"): script for script in sorted((LIB.parent / folder).glob("*.py"))}


def play(script: Path) -> contextlib.AbstractContextManager[Played]:
    """The work folder lasts as long as the context."""
    if not (RIGS / "aws/lab").exists() or not (RIGS / "kubernetes/sandbox").exists():
        sys.exit(f"no rigs in {RIGS}; set HIST_RIGS to the folder that holds aws/ and kubernetes/")
    if not shutil.which("pulumi"):
        sys.exit("pulumi is not on PATH; `integration/install pulumi` builds it and prints its folder")
    return play_beside_moto(script) if script.name.startswith("aws_") else play_in_sandbox(script)


def python(interpreter: str, script: Path) -> list[str]:
    return ["env", f"PYTHONPATH={LIB}:{RIGS / 'aws'}", interpreter, "-B", "-u", str(script)]


@contextlib.contextmanager
def play_beside_moto(script: Path) -> Iterator[Played]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # The state holds the provider's relative path in base64, so the tools must seem to lie beside the project.
        tools = scratch / "tools"
        tools.symlink_to(Path(os.environ.get("RIG_TOOLS", CACHE / "hist-aws-rig")).resolve())
        env = {**os.environ, "RIG_WORK": folder, "RIG_TOOLS": str(tools)}
        lab = RIGS / "aws/lab"
        try:
            subprocess.run([lab, "start"], env=env, check=True)
            status = subprocess.run([lab, "run", *python("python", script)], env=env, cwd=scratch).returncode
        finally:
            subprocess.run([lab, "stop"], env=env)
        yield Played(status == 0, scratch / "story", {tools: "/home/dev/.local", scratch: "/home/dev"})


@contextlib.contextmanager
def play_in_sandbox(script: Path) -> Iterator[Played]:
    tools = Path(os.environ.get("HIST_RIG", CACHE / "hist-node-rig"))
    name = f"{script.stem}-{os.getpid()}"
    work = tools / "runs" / name
    sandbox = [str(RIGS / "kubernetes/sandbox"), name]
    subprocess.run([*sandbox, "start"], check=True)
    try:
        try:
            status = subprocess.run([*sandbox, "run", *python(sys.executable, script)]).returncode
        finally:
            subprocess.run([*sandbox, "stop"])
        paths = {work: "/home/dev", tools: "/home/dev/.local", RIGS / "kubernetes": "/home/dev/.local"}
        yield Played(status == 0, work, paths)
    finally:
        shutil.rmtree(work, ignore_errors=True)  # etcd may still be writing as it stops
