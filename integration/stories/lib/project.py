"""A Pulumi project in the current folder: its runs, their logs and its state."""
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal

Properties = dict[str, Any]
Form = Literal["table", "diff", "json"]

FORMS: dict[Form, tuple[str, list[str]]] = {
    "table": (".log", []),
    "diff": (".diff.log", ["--diff"]),
    "json": (".json", ["--json"]),
}


def name_of(urn: str) -> str:
    return urn.split("::", 3)[3]


class Project:
    def __init__(self, work: Path) -> None:
        self.backend, self.logs = work / "backend", work / "logs"

    def pulumi(self, *args: str, fails: bool = False) -> str:
        """Returns what Pulumi printed. The script stops if the outcome is not the expected one."""
        errors = subprocess.PIPE if "--json" in args else subprocess.STDOUT
        done = subprocess.run(["pulumi", "--non-interactive", *args], text=True, stdout=subprocess.PIPE, stderr=errors)
        if bool(done.returncode) != fails:
            sys.exit(f"{done.stdout}{done.stderr or ''}\npulumi {' '.join(args)} exited {done.returncode}")
        return done.stdout

    def logged(self, label: str, *args: str, fails: bool = False) -> str:
        version = len(list(self.backend.glob(".pulumi/history/*/*/*.history.json"))) + 1
        text = self.pulumi(*args, fails=fails)
        (self.logs / f"{version:02}-{label}").write_text(text)
        return text

    def up(self, *args: str, fails: bool = False) -> str:
        label = "up" + ("-refresh" if "--refresh" in args else "") + (".failed" if fails else "")
        return self.logged(f"{label}.log", "up", "--yes", "--skip-preview", *args, fails=fails)

    def refresh(self, *args: str, fails: bool = False) -> str:
        return self.logged("refresh.log", "refresh", "--yes", "--skip-preview", *args, fails=fails)

    def previews(self, *forms: Form, refresh: bool = False) -> None:
        for form in forms:
            suffix, flags = FORMS[form]
            if refresh:
                self.logged(f"before.preview-refresh{suffix}", "preview", "--refresh", *flags)
            else:
                self.logged(f"before.preview{suffix}", "preview", *flags)

    def plan(self, *args: str) -> dict[str, str]:
        """What a preview would do to each resource that it would change, by name."""
        steps = json.loads(self.pulumi("preview", "--json", *args))["steps"]
        changing = ("create", "update", "replace", "delete", "import")
        return {name_of(step["urn"]): step["op"] for step in steps if step["op"] in changing}

    def replaced_by_up(self) -> set[str]:
        before = self.resources()
        self.up()
        return {name for name, r in self.resources().items() if name in before and r["created"] != before[name]["created"]}

    def resources(self) -> dict[str, Properties]:
        [checkpoint] = self.backend.glob(".pulumi/stacks/*/*.json")
        resources = json.loads(checkpoint.read_text())["checkpoint"]["latest"]["resources"]
        return {name_of(r["urn"]): r for r in resources if not r.get("delete")}

    def id(self, name: str) -> str:
        return str(self.resources()[name]["id"])

    def inputs(self, name: str) -> Properties:
        return dict(self.resources()[name].get("inputs", {}))

    def outputs(self, name: str) -> Properties:
        return dict(self.resources()[name].get("outputs", {}))
