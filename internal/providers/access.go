package providers

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Access is what a change has to do with who can reach or do what.
type Access int

// The kinds, the mildest first.
const (
	NotAccess Access = iota
	// TouchesAccess changes principals, actions, addresses, ports or a public flag.
	TouchesAccess
	// OpensAccess lets in everyone, or allows everything.
	OpensAccess
)

// accessWords are in the names of the properties that hold access.
var accessWords = []string{
	"policy", "policies", "principal", "principals", "statement", "acl", "acls", "grants", "permissions", "boundary", "role", "roles", "members",
	"subjects", "verbs", "ingress", "ingresses", "egress", "egresses", "cidr", "cidrs", "firewall", "public", "publicly", "privileged", "security",
	"collaborators", "admins", "authorization",
}

// notAccessPolicies come before "policy" in names that are about something else.
var notAccessPolicies = []string{
	"pull", "restart", "dns", "concurrency", "redrive", "lifecycle", "scaling", "update", "deletion", "retention", "retry", "traffic",
	"management", "reclaim", "preemption", "message", "family", "failure", "termination", "delivery", "backup", "maintenance", "placement",
}

// everyone are the values that stand for anybody or anything.
var everyone = []string{
	"*", "*:*", "0.0.0.0/0", "::/0", "allUsers", "allAuthenticatedUsers", "Internet", "public-read", "public-read-write",
	"cluster-admin", "system:authenticated", "system:unauthenticated", "system:anonymous", "roles/owner", "roles/editor",
}

// AccessOf judges a change by its names, and by the values that it brings.
func AccessOf(resourceType string, c diff.Change) Access {
	guards := IsKubernetes(resourceType) && isGuardingNote(c.Path)
	if InUsersMap(c.Path) && !guards {
		return NotAccess
	}
	if flipsPublic(c) {
		return OpensAccess
	}
	came := granted(c)
	if !guards && !namesAccess(resourceType, c.Path) && !editsRule(resourceType, c) && !slices.ContainsFunc(came, IsRange) {
		return NotAccess
	}
	if slices.ContainsFunc(came, IsEveryone) && !IsOutbound(c.Path.String()) {
		return OpensAccess
	}
	return TouchesAccess
}

// accessTypes end the names of the types that hold nothing but access.
var accessTypes = []string{":NetworkPolicy", "Grant", "Permission", "Collaborator", "Membership"}

func namesAccess(resourceType string, path state.Path) bool {
	endsType := func(word string) bool { return strings.HasSuffix(resourceType, word) }
	if strings.Contains(resourceType, "rbac.authorization") || slices.ContainsFunc(accessTypes, endsType) {
		return true
	}
	for _, step := range path {
		key, _ := step.(string)
		parts := words.Split(key)
		for i, word := range parts {
			aboutElse := strings.HasPrefix(word, "polic") && i > 0 && slices.Contains(notAccessPolicies, parts[i-1])
			if slices.Contains(accessWords, word) && !aboutElse {
				return true
			}
		}
	}
	return false
}

// editsRule reports whether a change is one of a setting of a firewall's rule that is a resource of its own.
func editsRule(resourceType string, c diff.Change) bool {
	parts := words.Split(resourceType[strings.LastIndexByte(resourceType, ':')+1:])
	isRule := slices.Contains(parts, "rule") && slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(accessWords, word) })
	return isRule && !c.Added() && !IsMetadata(c.Path)
}

// IsOutbound reports whether a printed path is about where traffic may go, where "anywhere" is the usual answer.
func IsOutbound(path string) bool {
	text := strings.ToLower(path)
	return strings.Contains(text, "egress") || strings.Contains(text, "route")
}

// flipsPublic reports whether a flag makes a resource public, or stops keeping it from that.
func flipsPublic(c diff.Change) bool {
	key, _ := c.Path[len(c.Path)-1].(string)
	parts := words.Split(key)
	if key == "type" && c.Path.Property() == "spec" {
		return c.Old == "ClusterIP" && (c.New == "LoadBalancer" || c.New == "NodePort")
	}
	if !slices.Contains(parts, "public") && !slices.Contains(parts, "publicly") && key != "privileged" {
		return false
	}
	guards := slices.Contains([]string{"block", "ignore", "restrict", "prevent", "disable"}, parts[0])
	return c.New == !guards || !guards && c.Old == "Disabled" && c.New == "Enabled"
}

// IsEveryone reports whether a value stands for anybody or anything.
func IsEveryone(leaf any) bool {
	text, _ := leaf.(string)
	return slices.Contains(everyone, text) || strings.HasSuffix(text, ":*") && !strings.HasPrefix(text, "arn:") ||
		strings.HasSuffix(text, "/AdministratorAccess") || strings.HasSuffix(text, "/PowerUserAccess") || strings.HasSuffix(text, "FullAccess")
}

// IsRange reports whether a value is a range of IP addresses.
func IsRange(value any) bool {
	text, _ := value.(string)
	_, err := netip.ParsePrefix(text)
	return err == nil
}
