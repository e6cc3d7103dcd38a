"""The project programs/deployments, whose Deployments are listed in a file."""
import json
from pathlib import Path

from node_project import KubernetesProject
from project import Properties


class Deployments(KubernetesProject):
    def __init__(self) -> None:
        super().__init__("deployments", "dev", namespace="default")
        self.settings: dict[str, Properties] = {}

    def declare(self, name: str, **settings: object) -> None:
        self.settings[name] = settings
        Path("deployments.json").write_text(json.dumps(self.settings))

    def spec(self, name: str) -> Properties:
        return dict(self.get(f"deployment/{name}")["spec"])
