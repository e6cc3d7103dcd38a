"""A Node project on the Kubernetes rig, with or without a cluster."""
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from project import Project, Properties

WORK = Path(os.environ["WORK"])
PROGRAMS = Path(__file__).resolve().parent.parent / "programs"

# Those that write to the stories' objects, and that the rig does not run itself.
CONTROLLERS = ("statefulset,daemonset,job,cronjob,horizontalpodautoscaling,disruption,resourcequota,"
               "clusterrole-aggregation,pvc-protection,pv-protection,persistentvolume-binder")


def rig(*command: str) -> None:
    """Calls one of the rig's shell functions in the current folder."""
    subprocess.run(["bash", "-c", '. "$RIG/lib.sh" && "$@"', "rig", *command],
                   env={**os.environ, "STORY": str(PROGRAMS)}, check=True)


class NodeProject(Project):
    def __init__(self, name: str, stack: str) -> None:
        super().__init__(WORK)
        rig("project", name, stack)
        os.chdir(WORK / name)

    def edit(self, old: str, new: str, file: str = "index.js") -> None:
        text = Path(file).read_text()
        if text.count(old) != 1:
            sys.exit(f"{file} holds {old!r} {text.count(old)} times, not once")
        Path(file).write_text(text.replace(old, new))

    def commit(self, author: str, message: str) -> None:
        rig("commit", author, message)

    def secret(self, key: str, value: str) -> None:
        self.pulumi("config", "set", "--secret", key, value)


class KubernetesProject(NodeProject):
    def __init__(self, name: str, stack: str, namespace: str) -> None:
        self.namespace = namespace
        rig("cluster")
        with open(WORK / "controllers.log", "w") as log:
            controllers = subprocess.Popen(
                ["kube-controller-manager", "--kubeconfig", os.environ["KUBECONFIG"], "--leader-elect=false",
                 "--secure-port=0", f"--controllers={CONTROLLERS}", "--horizontal-pod-autoscaler-sync-period=2s"],
                stdout=log, stderr=log)
        (WORK / "controllers.pid").write_text(f"{controllers.pid}\n")  # the sandbox stops what such files name
        super().__init__(name, stack)

    def kubectl(self, *args: str) -> str:
        return subprocess.run(["kubectl", "--namespace", self.namespace, *args],
                              text=True, stdout=subprocess.PIPE, check=True).stdout

    def get(self, target: str) -> Properties:
        """The live object KIND/NAME, empty if there is none."""
        return dict(json.loads(self.kubectl("get", target, "--ignore-not-found", "--output=json") or "{}"))

    def patch(self, target: str, op: str, path: str, value: object = None, *, by: str = "kubectl-edit") -> None:
        patch = json.dumps([{"op": op, "path": path, "value": value}])
        self.kubectl("patch", target, "--type=json", f"--field-manager={by}", "--patch", patch)

    def settle(self) -> None:
        """Gives the controllers time to write. The slowest, the autoscaler, looks every two seconds."""
        time.sleep(8)
