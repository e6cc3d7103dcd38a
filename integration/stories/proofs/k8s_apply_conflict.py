"""The ways out of a server-side-apply conflict."""
# Applies "force-field" and "yield-field".
from deployments import Deployments
from proof import check

p = Deployments()


def conflicts(*command: str) -> bool:
    return "field conflict" in p.pulumi(*command, fails=True)


def start_conflict(name: str) -> None:
    p.declare(name, replicas=2)
    p.up()
    p.kubectl("scale", f"deployment/{name}", "--replicas=5")
    p.declare(name, replicas=2, image="web:2")
    check(f"{name}: after kubectl scale, a release conflicts", conflicts("up", "--yes", "--skip-preview"), True)


start_conflict("adopted")
p.refresh()
check("a refresh does not end it", conflicts("preview"), True)
p.declare("adopted", replicas=5, image="web:2")
p.up()
check("with the live value in the program, the update passes", (p.spec("adopted")["replicas"], p.plan("--refresh")), (5, {}))
p.declare("adopted", replicas=6, image="web:2")
check("but the field is still shared, so its next change conflicts", conflicts("up", "--yes", "--skip-preview"), True)
p.declare("adopted", replicas=5, image="web:2")

start_conflict("unrefreshed")
p.declare("unrefreshed", replicas=5, image="web:2")
p.up()
check("taking the value needs no refresh", (p.spec("unrefreshed")["replicas"], p.plan("--refresh")), (5, {}))

start_conflict("forced")
p.declare("forced", replicas=2, image="web:2", force=True)
check("with patchForce the preview passes", p.plan(), {"forced": "update"})
p.up()
check("and that same update overwrites the live value", p.spec("forced")["replicas"], 2)
p.declare("forced", replicas=3, image="web:2")
p.up()
check("the field is Pulumi's again, so the annotation can go", p.spec("forced")["replicas"], 3)

start_conflict("yielded")
p.declare("yielded", image="web:2")
p.up()
check("leaving the field out of the program keeps the live value", (p.spec("yielded")["replicas"], p.plan("--refresh")), (5, {}))

p.kubectl("set", "image", "deployment/yielded", "web=web:hotfix")
p.refresh()
check("after kubectl set image, the preview conflicts", conflicts("preview"), True)
p.up()
check("yet up --skip-preview overwrites the edit with no conflict",
      p.spec("yielded")["template"]["spec"]["containers"][0]["image"], "web:2")
