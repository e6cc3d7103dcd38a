package providers

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// Manager is a client of the Kubernetes API that has written fields of an object.
type Manager struct {
	Name string
	// Time is that of its last write to the object. It is zero if the server did not record it.
	Time time.Time
	// Subresource is the part of the API that it wrote through, such as "status" or "scale".
	Subresource string
}

// IsPulumi reports whether the manager is Pulumi's own provider.
func (m Manager) IsPulumi() bool { return strings.HasPrefix(m.Name, "pulumi") }

// IsKubectl reports whether the manager is kubectl, whose fields Pulumi's provider takes over when it next applies the object.
func (m Manager) IsKubectl() bool { return strings.HasPrefix(m.Name, "kubectl") }

// AppliesClientSide reports whether Pulumi writes an object with patches, which never conflict with
// another manager, and not with server-side apply.
func AppliesClientSide(outputs map[string]any) bool {
	var operations []any
	for _, entry := range managedFields(outputs) {
		if name, _ := state.Step(entry, "manager").(string); (Manager{Name: name}).IsPulumi() {
			operations = append(operations, state.Step(entry, "operation"))
		}
	}
	return slices.Contains(operations, "Update") && !slices.Contains(operations, "Apply")
}

func managedFields(outputs map[string]any) []any {
	entries, _ := state.Path{"metadata", "managedFields"}.Get(outputs).([]any)
	return entries
}

// controlPlane are the managers of Kubernetes itself. k3s runs them all in one program.
var controlPlane = []string{
	"kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet", "cloud-controller-manager", "clusterrole-aggregation-controller", "k3s",
}

// IsServer reports whether the write was Kubernetes's own, or a report of the object's status.
func (m Manager) IsServer() bool {
	return m.Subresource == "status" || slices.Contains(controlPlane, m.Name)
}

// ManagerOf returns who, other than Pulumi, last wrote a path of a Kubernetes object. tracked is
// false if the object's outputs have no managedFields; found is false if no such manager has the path.
func ManagerOf(outputs map[string]any, path state.Path) (manager Manager, found, tracked bool) {
	entries := managedFields(outputs)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		var m Manager
		m.Name, _ = fields["manager"].(string)
		m.Subresource, _ = fields["subresource"].(string)
		stamp, _ := fields["time"].(string)
		m.Time, _ = time.Parse(time.RFC3339, stamp)
		if !m.IsPulumi() && owns(fields["fieldsV1"], outputs, path) && (!found || m.Time.After(manager.Time)) {
			manager, found = m, true
		}
	}
	return manager, found, len(entries) > 0
}

// owns reports whether a set of fields, in the notation of managedFields, has anything at a path into a value.
func owns(set, value any, path state.Path) bool {
	fields, isSet := set.(map[string]any)
	if !isSet {
		return false
	}
	if len(path) == 0 || len(fields) == 0 { // an empty set owns its value as a whole
		return true
	}
	member := state.Step(value, path[0])
	if key, isKey := path[0].(string); isKey {
		return owns(fields["f:"+key], member, path[1:])
	}
	for selector, inner := range fields {
		if selects(selector, member) && owns(inner, member, path[1:]) {
			return true
		}
	}
	return false
}

// selects reports whether k:{"name":"api"} or v:"x" names a member of a list.
func selects(selector string, member any) bool {
	kind, text, _ := strings.Cut(selector, ":")
	var wanted any
	if json.Unmarshal([]byte(text), &wanted) != nil {
		return false
	}
	return kind == "k" && diff.Covers(member, wanted) || kind == "v" && diff.Equivalent(member, wanted)
}

var selector = regexp.MustCompile(`\[(?:[^\]"]|"[^"]*")*\]`)

// IsField reports whether a field as a conflict names it, such as .spec.containers[name="api"].image,
// may be at a printed path.
func IsField(field, path string) bool {
	var keys []string
	for _, step := range state.PathOf(path) {
		if key, isKey := step.(string); isKey {
			keys = append(keys, key)
		}
	}
	plain, own := selector.ReplaceAllString(field, "")+".", "."+strings.Join(keys, ".")+"."
	return field != "" && path != "" && (strings.HasPrefix(plain, own) || strings.HasPrefix(own, plain))
}

// IsAtomic reports whether the server treats a list as one value, so that whoever applies the list
// also takes out the members that others added.
func IsAtomic(outputs map[string]any, list state.Path) bool {
	_, found, _ := ManagerOf(outputs, list.Child(-1)) // only who owns the whole list owns a member that is not there
	return found
}
