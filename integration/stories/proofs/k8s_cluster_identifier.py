"""clusterIdentifier keeps a changed kubeconfig from replacing everything, if it was deployed first."""
# Applies "cluster-identifier".
from node_project import KubernetesProject
from proof import check

p = KubernetesProject("endpoints", "dev", namespace="default")
p.edit("// objects", 'configMap("none", {}, {}); configMap("early", {}, {}); configMap("late", {}, {});')
p.up()

p.edit('"early", {}', '"early", { clusterIdentifier: "main" }')
check("set alone, the identifier only updates the provider", p.plan(), {"early-provider": "update"})
p.up()

p.edit('"late", {}', '"late", { clusterIdentifier: "main" }')
p.edit("127.0.0.1", "127.0.0.2")
plan = p.plan()
check("with the kubeconfig unknown, the preview replaces all but what had the identifier already",
      [plan.get(name) for name in ("none", "early", "late")], ["replace", "update", "replace"])
check("and so does the update", p.replaced_by_up(), {"none", "none-provider", "late", "late-provider"})
p.refresh()
p.up()

p.edit('"early", { clusterIdentifier: "main" }', '"early", { clusterIdentifier: "other" }')
check("changing the identifier replaces", p.plan().get("early"), "replace")
p.edit('"early", { clusterIdentifier: "other" }', '"early", {}')
check("removing it replaces nothing", p.plan(), {"early-provider": "update"})
