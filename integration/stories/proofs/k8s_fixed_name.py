"""A replacement under the same name deletes the live object: what avoids that, and what brings it back."""
from node_project import KubernetesProject
from proof import check

NAMES = ("plain", "delete-first", "retained", "retained-late")
p = KubernetesProject("endpoints", "dev", namespace="default")


def live_data() -> dict[str, object]:
    return {name: p.get(f"configmap/{name}").get("data") for name in NAMES}


p.edit("// objects", """
configMap("plain", {}, {});
configMap("delete-first", {}, {});
configMap("retained", {}, { retainOnDelete: true });
configMap("retained-late", {}, {});""")
p.up()
for name in NAMES:
    p.patch(f"configmap/{name}", "add", "/data/by", "application", by="application")

p.edit('"delete-first", {}, {}', '"delete-first", {}, { deleteBeforeReplace: true }')
p.edit('"retained-late", {}, {}', '"retained-late", {}, { retainOnDelete: true }')
p.edit("127.0.0.1", "127.0.0.2")
check("a new endpoint replaces all four", p.replaced_by_up() >= set(NAMES), True)
data = live_data()
check("with no option, the object is gone", data["plain"], None)
check("deleteBeforeReplace, set in that update, leaves a new object", data["delete-first"], {"from": "program"})
check("retainOnDelete, deployed before, keeps the object", data["retained"], {"from": "program", "by": "application"})
check("retainOnDelete, set in that update, is too late", data["retained-late"], None)

check("a preview does not notice the loss", p.plan(), {})
p.refresh()
check("after a refresh it does", p.plan(), {"plain": "create", "retained-late": "create"})
p.up()
check("up makes the object again, without what others wrote", live_data()["plain"], {"from": "program"})
check("and nothing is left to do", p.plan("--refresh"), {})

p.edit('configMap("retained", {}, { retainOnDelete: true });', "")
p.up()
check("retainOnDelete also keeps an object that the program drops", bool(p.get("configmap/retained")), True)
