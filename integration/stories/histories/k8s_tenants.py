"""A namespace for each customer: one is deleted by mistake, one is moved, and support edits the rest."""
from node_project import KubernetesProject

p = KubernetesProject("tenants", "eu", namespace="alder")
p.pulumi("config", "set", "kubernetes:enableServerSideApply", "false")
p.commit("Marta Kowal", "Host three tenants")
p.up()

p.edit('"birch", image: "site:5.0.0"', '"birch", image: "site:5.1.0"')
p.commit("Idris Kamara", "Try 5.1.0 on birch")
p.up("--refresh")

p.edit('"birch", image: "site:5.1.0"', '"birch", image: "site:5.0.0"')
p.commit("Idris Kamara", 'Revert "Try 5.1.0 on birch"')
p.up()

p.kubectl("delete", "namespace/birch")
p.kubectl("scale", "deployment/site", "--replicas=4")
p.settle()
p.refresh("--diff")

p.edit("replicas: 2", 'replicas: name === "alder" ? 4 : 2')
p.commit("Marta Kowal", "Alder needs four replicas")
p.previews("table", "diff")
p.up()

p.edit('space: "cedar-trial"', 'space: "cedar"')
p.edit('"eli"]', '"eli", "flo"]')
p.commit("Lucia Ferrari", "Cedar has signed; Flo joins alder")
p.previews("table", "diff", "json")
p.up()

p.patch("networkpolicy/isolation", "replace", "/spec/ingress/0/from/0/ipBlock/cidr", "0.0.0.0/0")
p.kubectl("annotate", "namespace/cedar", "example.com/billing=exempt")
p.namespace = "birch"
p.patch("deployment/site", "add", "/spec/template/spec/containers/-", {"name": "debug", "image": "toolbox:latest"})
p.settle()
p.previews("table", "diff", refresh=True)
p.refresh()

p.edit('role = "view"', 'role = "edit"')
p.commit("Idris Kamara", "Let members edit their own sites")
p.previews("table", "diff")
p.up()

p.patch("resourcequota/quota", "replace", "/spec/hard/pods", "25")
p.previews("table", "diff", refresh=True)
p.up("--refresh")

p.namespace = "cedar"
p.kubectl("set", "env", "deployment/site", "TENANT=cedar-ltd")
p.kubectl("delete", "resourcequota/quota")
p.settle()
p.refresh("--diff")
p.previews("table", "diff")
