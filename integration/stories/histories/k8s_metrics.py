"""A monitoring stack whose program competes with an autoscaler, and whose agents get debugged by hand."""
from node_project import KubernetesProject

p = KubernetesProject("metrics", "prod", namespace="metrics")
p.commit("Tariq Bello", "Create the monitoring stack")
p.up()
p.settle()
p.refresh()

p.edit('resources: ["nodes"]', 'resources: ["nodes", "nodes/metrics"]')
p.edit("> 0.85", "> 0.9")
p.commit("Hana Novak", "Scrape the kubelets; alert on disks later")
p.up()

p.kubectl("label", "namespace/metrics", "pod-security.kubernetes.io/enforce=privileged", "--overwrite")
p.patch("daemonset/agent", "add", "/spec/template/spec/containers/0/securityContext", {"runAsUser": 0})
p.kubectl("set", "env", "daemonset/agent", "LOG_LEVEL=trace")
p.kubectl("rollout", "restart", "deployment/collector")
p.settle()
p.refresh("--diff")

p.edit("dashboards:11.0.0", "dashboards:11.1.0")
p.edit("importer:11.0.0", "importer:11.1.0")
p.commit("Tariq Bello", "Upgrade the dashboards to 11.1.0")
p.previews("table", "diff")
p.up()

p.patch("deployment/collector", "replace", "/spec/template/spec/containers/0/args/0", "--retention=45d", by="k9s")
p.patch("resourcequota/quota", "replace", "/spec/hard/pods", "60")
p.kubectl("delete", "limitrange/limits")
p.settle()
p.logged("before.preview-refresh.failed.log", "preview", "--refresh", fails=True)
p.refresh()

p.edit('pods: "30"', 'pods: "60"')
p.commit("Hana Novak", "Allow sixty pods")
p.up("--continue-on-error", fails=True)

p.edit("--retention=15d", "--retention=45d")
p.commit("Hana Novak", "Keep samples for 45 days, as set during the audit")
p.settle()
p.previews("table", "diff", refresh=True)
p.up("--refresh")

p.edit('const agent = { app: "agent" }', 'const agent = { "app.kubernetes.io/name": "agent" }')
p.commit("Emeka Obi", "Use the recommended label on the agents")
p.previews("table", "diff", "json")
p.up()

p.patch("clusterrolebinding/scraper", "add", "/subjects/-", {"kind": "ServiceAccount", "name": "default", "namespace": "default"})
p.kubectl("label", "service/collector", "example.com/expose=public")
p.settle()
p.refresh("--diff")
p.previews("table", "diff")
