"""Teams and repositories on a hosted forge, through dynamic providers that can read."""
import json
import os
from pathlib import Path

from node_project import NodeProject

p = NodeProject("workspace", "main")


def stored(name: str) -> Path:
    return Path(os.environ["CLOUD"], f"{p.id(name)}.json")


def change(name: str, **fields: object) -> None:
    stored(name).write_text(json.dumps({**json.loads(stored(name).read_text()), **fields}))


p.secret("hookSecret", "made-up-hook-secret-1")
p.commit("Yara Costa", "Manage the forge")
p.up()

change("app", updatedAt="2031-03-02T09:14:00.000Z")  # a push
p.refresh()

p.edit('branch: "main", approvals: 1', 'branch: "trunk", approvals: 1')
p.commit("Nils Ek", "The app's branch is called trunk")
p.previews("table", "diff")
p.up()

change("billing", collaborators=[{"login": "contractor-77", "permission": "admin"}])
change("billing-main", approvals=0)
change("handbook", visibility="public")
stored("mobile-billing").unlink()
p.previews("table", "diff", refresh=True)
p.refresh("--diff")

p.edit('visibility: "internal"', 'visibility: "public"')
p.commit("Yara Costa", "The handbook is public now")
p.previews("table", "diff", "json")
p.up()

p.edit('slug: "mobile"', 'slug: "apps"')
p.edit('"ada", "kim"', '"ada", "kim", "bo"')
p.commit("Nils Ek", "The mobile team is now apps; Bo joins the backend")
p.previews("table", "diff")
p.up()

p.edit('size: "small", labels', 'size: "xlarge", labels')
p.commit("Sam Whitford", "A larger builder")
p.previews("table")
p.up("--continue-on-error", fails=True)

# From here an update returns only its inputs, so what the service adds is lost.
p.edit("{ return { outs: save(id, news) }; }", "{ return { outs: pick(save(id, news)) }; }")
p.edit('size: "xlarge"', 'size: "large"')
p.commit("Sam Whitford", "Large is the largest; keep the state lean")
p.previews("diff")
p.up()

change("backend", members=["ada", "bo", "eve", "kim", "rui"])
change("mobile-app", level="admin")
p.refresh()
p.previews("table", "diff")
