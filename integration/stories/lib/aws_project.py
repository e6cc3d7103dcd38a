"""A YAML project on the AWS rig."""
import datetime
import json
import re
from pathlib import Path
from typing import Any

import boto3
import team

from project import Project, Properties

ACCOUNT = "123456789012"


def policy(*statements: Properties) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, indent=2)


def allow(actions: str | list[str], resource: str | list[str], **more: object) -> Properties:
    return {"Effect": "Allow", "Action": actions, "Resource": resource, **more}


def assumed_by(service: str) -> str:
    return policy({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": f"{service}.amazonaws.com"}})


class AwsProject(Project):
    def __init__(self, name: str, stack: str, region: str, types: str) -> None:
        """types names every resource type that the program will use: the bridge is slow to map them all."""
        team.MAPPED[:] = [re.sub(r"(?<!^)(?=[A-Z])", "_", kind).lower() for kind in types.split()]
        self.program = team.Team("story", name, stack)
        self.region = region
        self.program.config = {"aws:region": region, **{f"aws:{key}": value for key, value in team.PROVIDER.items()}}
        super().__init__(self.program.root)

    def add(self, name: str, kind: str, options: Properties | None = None, /, **properties: object) -> None:
        self.program.add(name, kind, options, **properties)

    def __getitem__(self, name: str) -> Properties:
        properties: Properties = self.program[name]
        return properties

    def remove(self, name: str) -> None:
        del self.program.resources[name]

    def options(self, name: str, **options: object) -> None:
        self.program.resources[name]["options"] = options

    def commit(self, author: str, message: str) -> None:
        self.program.commit(author, message)

    def console(self, service: str) -> Any:
        """A client for changes made by hand. boto3 makes its clients' classes at run time."""
        return boto3.client(service, region_name=self.region)

    def pulumi(self, *args: str, fails: bool = False) -> str:
        # YAML programs have no clock, so they read the time from this file.
        Path("build/now").write_text(datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"))
        return super().pulumi(*args, fails=fails)
