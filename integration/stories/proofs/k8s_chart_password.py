"""A chart that makes up a password replaces its Secret on every update, until the password is pinned."""
# Applies "pin-chart-value".
import base64

from node_project import KubernetesProject
from proof import check

p = KubernetesProject("charts", "dev", namespace="default")


def secrets(*charts: str) -> set[str]:
    return {f"{chart}:default/{chart}" for chart in charts}


def password(chart: str) -> str:
    return base64.b64decode(p.get(f"secret/{chart}")["data"]["password"]).decode()


p.up()
check("a rerun replaces every Secret", p.replaced_by_up(), secrets("ignoring", "transformed", "pinned-live", "pinned-new"))

live = password("pinned-live")
p.secret("pinned-live", live)
p.secret("pinned-new", "made-up-queue-password")
p.edit('"ignoring", {}', '"ignoring", { ignoreChanges: ["data", "data.password", "values"] }')
p.edit('"transformed", {}', '"transformed", { transforms: [ignoreSecretData] }')
check("pinning the live password stops it at once, as does a transform that puts ignoreChanges on the Secret",
      p.replaced_by_up(), secrets("ignoring", "pinned-new"))
check("the live password is kept", password("pinned-live"), live)
check("a new password costs that one replacement; ignoreChanges on the chart does nothing",
      p.replaced_by_up(), secrets("ignoring"))
check("a refresh changes none of this", set(p.plan("--refresh")), secrets("ignoring"))
