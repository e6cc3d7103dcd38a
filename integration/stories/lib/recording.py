"""Saves a played story's backend and logs, without the paths of the machine that played it."""
import io
import shutil
import tarfile
from pathlib import Path

from rigs import Played


def without_local_paths(file: Path, played: Played) -> bytes:
    data = file.read_bytes()
    for local, neutral in {**played.paths, Path.home(): "/home/dev"}.items():
        data = data.replace(f"{local}/".encode(), f"{neutral}/".encode())
    return data


def save(played: Played, name: str, out: Path) -> None:
    logs = out / f"{name}.logs"
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)
    for log in (played.work / "logs").iterdir():
        (logs / log.name).write_bytes(without_local_paths(log, played))

    # Backups only repeat the history, and the checksums in .attrs files would no longer fit.
    backend = played.work / "backend"
    files = [backend / ".pulumi/meta.yaml", *backend.glob(".pulumi/stacks/*/*.json"),
             *backend.glob(".pulumi/history/*/*/*.json")]
    with tarfile.open(out / f"{name}.tar.gz", "w:gz") as archive:
        for file in sorted(files):
            data = without_local_paths(file, played)
            entry = tarfile.TarInfo(str(file.relative_to(backend)))
            entry.size, entry.mtime = len(data), int(file.stat().st_mtime)
            archive.addfile(entry, io.BytesIO(data))
