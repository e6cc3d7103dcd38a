package remedies

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestDrift(t *testing.T) {
	t.Parallel()
	s := deploy(t,
		toy.Resource{Name: "db", Inputs: toy.Props{"size": 1}},
		toy.Resource{Name: "role", Type: toy.RoleType, Inputs: toy.Props{"note": "first"}},
		toy.Resource{Name: "queue"}, toy.Resource{Name: "spare"},
	)
	must(t, s.Cloud.Set("db", "size", 2))
	must(t, s.Cloud.Set("role", "policies", []any{"arn:aws:iam::aws:policy/AdministratorAccess"}))
	must(t, s.Cloud.Delete("queue"))
	must(t, s.Cloud.Delete("spare"))
	s.Refresh()

	open := s.open()
	open.prescribed(t, "undo-by-hand", "role")
	if preview := s.run(open.prescribed(t, "keep-drift", "db")); !strings.Contains(preview, "size: 2 => 1") {
		t.Errorf("the preview does not put the size back:\n%s", preview)
	}
	s.resource("db").Inputs["size"] = 2
	open.prescribed(t, "create-again", "spare")
	s.remove("spare")
	if preview := s.run(open.prescribed(t, "create-again", "queue")); !strings.Contains(preview, "1 to create") {
		t.Errorf("the preview does not create the queue alone:\n%s", preview)
	}
	s.resource("role").Inputs["note"] = "second"
	s.up()
	s.inCloud("queue")
	if size := s.inCloud("db")["size"]; size != 2.0 {
		t.Errorf("the size is %v", size)
	}

	// The update wrote the role, and left the policy.
	undo := s.open().prescribed(t, "undo-by-hand", "role")
	must(t, s.Cloud.Set("role", "policies", []any{}))
	s.run(undo)
	s.mustBeWell()
}
