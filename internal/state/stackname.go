package state

import "strings"

// StackName names a stack within one backend. Org is empty on self-managed backends, and
// Project is empty in their legacy layout.
type StackName struct {
	Org     string `json:"org,omitempty"`
	Project string `json:"project,omitempty"`
	Stack   string `json:"stack"`
}

// selfManagedOrg is the only organisation that a self-managed backend accepts in a name.
const selfManagedOrg = "organization"

func (n StackName) String() string {
	name := n.Stack
	if n.Project != "" {
		name = n.Project + "/" + name
	}
	if n.Org != "" {
		name = n.Org + "/" + name
	}
	return name
}

// Qualified returns the name as the Pulumi CLI takes it after --stack.
func (n StackName) Qualified() string {
	if n.Org == "" && n.Project != "" {
		n.Org = selfManagedOrg
	}
	return n.String()
}

// Matches reports whether text is stack, project/stack, org/stack or org/project/stack for n.
func (n StackName) Matches(text string) bool {
	org := n.Org
	if org == "" {
		org = selfManagedOrg
	}
	switch parts := strings.Split(text, "/"); len(parts) {
	case 1:
		return parts[0] == n.Stack
	case 2:
		return parts[1] == n.Stack && (parts[0] == n.Project || parts[0] == org)
	case 3:
		return parts[0] == org && parts[1] == n.Project && parts[2] == n.Stack
	}
	return false
}

// Agrees reports whether two names are equal in the parts that both have.
func (n StackName) Agrees(other StackName) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return agree(n.Stack, other.Stack) && agree(n.Project, other.Project) && agree(n.Org, other.Org)
}
