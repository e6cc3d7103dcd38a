"""An env entry added by hand, which no preview shows: closing it, adopting it, and losing it."""
from deployments import Deployments
from project import Properties
from proof import check

p = Deployments()


def has_debug(spec: Properties) -> bool:
    return {"name": "DEBUG", "value": "1"} in spec["template"]["spec"]["containers"][0]["env"]


for name in ("removed", "declared", "released", "other-tool"):
    p.declare(name)
p.up()
for name in ("removed", "declared", "released"):
    p.kubectl("set", "env", f"deployment/{name}", "DEBUG=1")
p.kubectl("set", "env", "deployment/other-tool", "DEBUG=1", "--field-manager=dashboard")
p.refresh()
check("a refresh records the entry in outputs only",
      (has_debug(p.outputs("removed")["spec"]), has_debug(p.inputs("removed")["spec"])), (True, False))
check("the preview is empty", p.plan(), {})
p.up()
check("an update with nothing to do leaves it", has_debug(p.spec("removed")), True)

p.kubectl("set", "env", "deployment/removed", "DEBUG-")
p.refresh()
check("removed by hand and refreshed, it leaves the state", (has_debug(p.outputs("removed")["spec"]), p.plan()), (False, {}))

p.declare("declared", env={"DEBUG": "1"})
p.up()
check("declared with the live value, it is adopted", (has_debug(p.inputs("declared")["spec"]), p.plan("--refresh")), (True, {}))
p.declare("declared")
p.up()
check("and the program can then remove it", has_debug(p.spec("declared")), False)

p.declare("released", image="web:2")
p.declare("other-tool", image="web:2")
check("the preview of a release does not mention it", "DEBUG" in p.pulumi("preview", "--diff"), False)
p.up()
check("but the release removes an entry that kubectl added", has_debug(p.spec("released")), False)
check("and keeps one that another field manager added", has_debug(p.spec("other-tool")), True)
