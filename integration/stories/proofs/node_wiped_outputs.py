"""What brings back a dynamic resource's wiped outputs without replacing it."""
# Applies "dynamic-outputs".
import json
from pathlib import Path

from node_project import NodeProject
from proof import check

p = NodeProject("wiped", "dev")
providers: dict[str, tuple[str, ...]] = {}


def provide(name: str, *parts: str) -> None:
    providers[name] = parts
    Path("resources.json").write_text(json.dumps(providers))


def whole() -> set[str]:
    return {name for name in providers if {"zone", "address"} <= set(p.outputs(name))}


for name in ("update", "tolerant-update"):
    provide(name, "strict")
p.up()
p.edit('library = "1.0"', 'library = "1.1"')
check("a change of code with no update method replaces nothing", p.replaced_by_up(), set())
check("but wipes the outputs, since diff does not answer changes: false", whole(), set())

provide("update", "strict", "read")
p.refresh()
check("a refresh runs the code in the state, so a new read does nothing", whole(), set())

provide("update", "strict", "update")
provide("tolerant-update", "tolerant", "update")
check("adding update replaces the resource, unless diff allows for a missing output", p.replaced_by_up(), {"update"})
check("that update brings the outputs back", "tolerant-update" in whole(), True)
check("and nothing is left to do", p.plan(), {})
