"""A dynamic provider's code is an input, __provider: keeping it from replacing, and from flapping."""
# Applies "dynamic-diff".
from node_project import NodeProject
from proof import check

p = NodeProject("closures", "dev")
p.up()
check("a time that the provider captures updates the resource on every run", p.plan(), {"stamped": "update"})
p.edit("at: started", "at: new Date().toISOString()")
check("reading the clock inside the method costs one more update", p.plan(), {"stamped": "update"})
p.up()
check("and then it stops", p.plan(), {})

p.edit('library = "1.0"', 'library = "1.1"')
check("a diff over every input replaces when the code changes", p.plan(), {"compared": "replace"})
p.edit("Object.keys(news).filter", '["zone"].filter')
check("a diff over the real inputs does not, even in the update that brings it", p.replaced_by_up(), set())
p.edit('library = "1.1"', 'library = "1.2"')
check("nor at the next change of code", p.plan(), {})
p.up()
check("since it answers changes: false, the outputs survive with no update method", p.outputs("compared").get("zone"), "north")
p.edit('"compared", { zone: "north" }', '"compared", { zone: "south" }')
check("a real change still replaces", p.plan(), {"compared": "replace"})
