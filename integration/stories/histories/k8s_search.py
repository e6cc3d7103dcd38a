"""A search cluster, its autoscaled gateway, and operators with kubectl."""
import json
import os

from node_project import KubernetesProject

p = KubernetesProject("search", "prod", namespace="search")
p.secret("enginePassword", "made-up-engine-password-1")
os.environ["PULUMI_K8S_ENABLE_PATCH_FORCE"] = "true"
p.commit("Ingrid Solberg", "Create the search cluster")
p.up()

# What an ingress controller would write.
p.kubectl("patch", "ingress/gateway", "--subresource=status", "--field-manager=nginx-ingress-controller",
          "--type=merge", "--patch", json.dumps({"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.40"}]}}}))
p.settle()
p.refresh()

p.edit("gateway:1.8.0", "gateway:1.9.0")
p.edit("--keep 7", "--keep 14")
p.commit("Bashir Aziz", "Release gateway 1.9.0; keep snapshots for two weeks")
p.previews("table", "diff")
p.up()

p.patch("role/discovery", "add", "/rules/-", {"apiGroups": [""], "resources": ["secrets"], "verbs": ["*"]})
p.patch("cronjob/snapshot", "replace", "/spec/suspend", True, by="kubectl-patch")
p.patch("hpa/gateway", "replace", "/spec/maxReplicas", 20)
p.kubectl("delete", "networkpolicy/engine")
p.kubectl("rollout", "restart", "statefulset/engine")
p.settle()
p.refresh("--diff")

p.edit("maxReplicas: 6", "maxReplicas: 20")
p.commit("Ingrid Solberg", "Let the gateway scale to twenty")
p.previews("table", "diff", "json")
p.up()

p.kubectl("set", "resources", "statefulset/engine", "--limits=memory=8Gi")
p.kubectl("annotate", "ingress/gateway", "nginx.ingress.kubernetes.io/whitelist-source-range=0.0.0.0/0")
p.patch("rolebinding/discovery", "add", "/subjects/-",
        {"apiGroup": "rbac.authorization.k8s.io", "kind": "Group", "name": "system:authenticated"})
p.settle()
p.previews("table", "diff", refresh=True)
p.refresh()

p.edit("minAvailable: 2", "minAvailable: 2, maxUnavailable: 1")
p.edit('memory: "4Gi"', 'memory: "8Gi"')
p.commit("Chloe Martin", "Keep the engine's 8 GiB; drain one node at a time")
p.up("--continue-on-error", fails=True)

p.edit("minAvailable: 2, ", "")
p.secret("enginePassword", "made-up-engine-password-2")
p.commit("Chloe Martin", "A budget takes one limit, not two; rotate the password")
p.previews("table", "diff")
p.up()

settings = f"configmap/{p.outputs('engine-settings')['metadata']['name']}"
opened = p.get(settings)["data"]["engine.yml"].replace("anonymous_access: false", "anonymous_access: true")
p.patch(settings, "replace", "/data/engine.yml", opened)
p.patch("service/gateway", "replace", "/spec/type", "NodePort")
p.kubectl("set", "image", "deployment/gateway", "gateway=gateway:1.9.1-hotfix")
p.settle()
p.refresh("--diff")
p.previews("table", "diff")
