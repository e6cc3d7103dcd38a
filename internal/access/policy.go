package access

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
)

// policyGrants reports whether a value is a policy of AWS, Google Cloud, Vault or Consul, and returns what it allows.
func policyGrants(value any) (grants []grant, isPolicy bool) {
	text, isText := value.(string)
	if isText && !strings.Contains(text, "{") && !strings.Contains(text, "=") {
		return nil, false
	}
	if isText && document.StartsAsJSON(text) {
		value, _ = document.Open(text)
	} else if isText {
		return hclGrants(text)
	}
	statements := asList(field(value, "Statement"))
	fences := slices.DeleteFunc(slices.Clone(statements), func(statement any) bool { return !isFence(statement) })
	for _, statement := range statements {
		effect, hasEffect := field(statement, "Effect").(string)
		if isPolicy = isPolicy || hasEffect; strings.EqualFold(effect, "Allow") {
			grants = append(grants, statementGrants(statement, fences)...)
		}
	}
	for _, binding := range asList(field(value, "bindings")) {
		if role, hasRole := field(binding, "role").(string); hasRole && strings.Contains(role, "roles/") {
			grants, isPolicy = append(grants, bindingGrants(role, texts(field(binding, "members")))...), true
		}
	}
	paths, _ := field(value, "path").(map[string]any) // Vault also takes its policies as JSON
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if capabilities := texts(field(paths[path], "capabilities")); len(capabilities) > 0 {
			grants, isPolicy = append(grants, ruleGrants("path", path, capabilities)...), true
		}
	}
	return grants, isPolicy
}

// field returns a member of an object. A policy that is written as an object may have it in lower case.
func field(value any, key string) any {
	object, _ := value.(map[string]any)
	if member, has := object[key]; has || object == nil {
		return member
	}
	return object[strings.ToLower(key[:1])+key[1:]]
}

// texts returns the strings in a value, in order.
func texts(value any) (all []string) {
	state.Leaves(value, state.Path{""}, func(_ state.Path, leaf any) {
		if text, isText := leaf.(string); isText {
			all = append(all, text)
		}
	})
	return all
}

// mostGrants bounds what one statement's principals, actions and resources multiply to.
const mostGrants = 2000

func statementGrants(statement any, fences []any) (grants []grant) {
	actions, resources := texts(field(statement, "Action")), texts(field(statement, "Resource"))
	if field(statement, "NotAction") != nil {
		actions = []string{"*"}
	}
	if len(resources) == 0 {
		resources = []string{"*"}
	}
	principals := texts(field(statement, "Principal"))
	isFenced := slices.ContainsFunc(fences, func(fence any) bool {
		return coversAll(fence, "Action", actions) && coversAll(fence, "Resource", resources)
	})
	if everyone := everyoneIn(statement, principals); everyone != "" && !isFenced {
		principals = []string{everyone}
	} else if len(principals) == 0 {
		principals = []string{""}
	}
	// Whatever is cut off, the wildcards are not.
	slices.SortStableFunc(actions, func(a, b string) int { return strings.Count(b, "*") - strings.Count(a, "*") })
	for _, action := range actions {
		for _, principal := range principals {
			for _, resource := range resources {
				if grants = append(grants, statementGrant(principal, action, resource)); len(grants) == mostGrants {
					return grants
				}
			}
		}
	}
	return grants
}

// isFence reports whether a statement denies everyone but some callers, such as those in one network.
func isFence(statement any) bool {
	effect, _ := field(statement, "Effect").(string)
	conditions, _ := field(statement, "Condition").(map[string]any)
	if !strings.EqualFold(effect, "Deny") || !slices.Contains(texts(field(statement, "Principal")), "*") || len(conditions) == 0 {
		return false
	}
	// All of a statement's conditions must hold, so any other kind lets some strangers through.
	for operator, tests := range conditions {
		byKey, _ := tests.(map[string]any)
		for key, values := range byKey {
			if !strings.Contains(operator, "Not") || !callerKeys().MatchString(key) || slices.ContainsFunc(texts(values), IsEveryone) {
				return false
			}
		}
	}
	return true
}

func coversAll(statement any, key string, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(text string) bool {
		return !slices.ContainsFunc(texts(field(statement, key)), func(pattern string) bool { return facts.Glob(pattern, text) })
	})
}

// bindingGrants reads one binding of a policy of Google Cloud, by the facts of the resource that makes one.
func bindingGrants(role string, members []string) (grants []grant) {
	binding := facts.Builtin().Type("gcp:projects/iAMBinding:IAMBinding")
	opens := func(property, value string) bool {
		return binding.Property(state.Path{property}).RowFor(facts.Opens, value) != nil
	}
	for _, member := range members {
		g := grant{phrase: "gives " + quote(role) + " to " + quote(member), kind: "binding " + member, action: role}
		g.wide = opens("role", role) || opens("members", member)
		grants = append(grants, g)
	}
	return grants
}

func statementGrant(principal, action, resource string) grant {
	g := grant{phrase: "allows " + quote(action), kind: "statement " + principal, action: strings.ToLower(action), target: resource}
	// A key's policy must give its own account everything, or nobody can manage the key.
	keepsKeyUsable := g.action == "kms:*" && strings.HasSuffix(principal, ":root")
	switch {
	case strings.HasPrefix(principal, "everyone"):
		g.phrase, g.wide = "allows "+principal, true
	case action == "*" || action == "*:*":
		g.phrase, g.wide = `allows every action (Action "*")`, true
	case strings.HasSuffix(action, ":*") && !keepsKeyUsable:
		g.phrase, g.wide = "allows every action of a service ("+quote(action)+")", true
	case principal == "*":
		g.phrase += " to a caller that meets its condition"
	case principal != "":
		g.phrase += " to " + quote(principal)
	case resource == "*": // many actions can only be allowed so
		g.phrase, g.wide, g.onlyIfWidened = g.phrase+` on every resource (Resource "*")`, true, true
	default:
		g.phrase += " on " + quote(resource)
	}
	return g
}

// everyoneIn says in what way a statement lets in everyone, or returns "".
func everyoneIn(statement any, principals []string) string {
	isFederated := func(principal string) bool { return strings.Contains(principal, ":oidc-provider/") }
	switch {
	case field(statement, "NotPrincipal") != nil:
		return "everyone but a few (NotPrincipal)"
	case slices.Contains(principals, "*") && !limits(statement, callerKeys()):
		return `everyone (Principal "*")`
	case slices.ContainsFunc(principals, isFederated) && !limits(statement, subjectKeys()):
		return "everyone with a token of its identity provider (no condition on the subject)"
	}
	return ""
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// These are the keys of the conditions that say who may call. Others, such as aws:SecureTransport, stop nobody.
var (
	callerKeys  = lazy(`(?i):(source|vpc|principal|caller|userid|username|dataaccesspoint|accessedviamounttarget|endpoint$)`)
	subjectKeys = lazy(`(?i):(sub|repository\w*|job_workflow_ref|email)$`)
)

// limits reports whether a statement has a condition on one of some keys that keeps somebody out.
func limits(statement any, keys *regexp.Regexp) bool {
	conditions, _ := field(statement, "Condition").(map[string]any)
	for operator, tests := range conditions {
		if strings.Contains(operator, "Not") || strings.HasSuffix(operator, "IfExists") || operator == "Null" {
			continue
		}
		byKey, _ := tests.(map[string]any)
		for key, values := range byKey {
			isAnyone := func(value string) bool { return IsEveryone(value) || value == "repo:*" }
			if keys.MatchString(key) && !slices.ContainsFunc(texts(values), isAnyone) {
				return true
			}
		}
	}
	return false
}

var (
	hclComment = lazy(`(?m)^\s*(#|//).*$`)
	hclRule    = lazy(`(\w+)\s+"([^"]*)"\s*\{[^}]*?\b(?:capabilities|policy)\s*=\s*(\[[^\]]*\]|"\w+")`)
	hclAdmin   = lazy(`(?m)^\s*(acl|operator)\s*=\s*"write"`)
	hclWord    = lazy(`\w+`)
)

// hclGrants reads the rules of a policy of Vault or Consul.
func hclGrants(text string) (grants []grant, isPolicy bool) {
	if !strings.Contains(text, "capabilities") && !strings.Contains(text, `"write"`) && !strings.Contains(text, `"read"`) {
		return nil, false
	}
	text = hclComment().ReplaceAllString(text, "")
	for _, rule := range hclRule().FindAllStringSubmatch(text, mostGrants) {
		grants, isPolicy = append(grants, ruleGrants(rule[1], rule[2], hclWord().FindAllString(rule[3], -1))...), true
	}
	for _, rule := range hclAdmin().FindAllStringSubmatch(text, mostGrants) {
		grants, isPolicy = append(grants, grant{phrase: `allows everything (` + rule[1] + ` = "write")`, kind: rule[1], wide: true}), true
	}
	return grants, isPolicy
}

func ruleGrants(block, path string, capabilities []string) (grants []grant) {
	if slices.Contains(capabilities, "deny") {
		return nil
	}
	if strings.HasSuffix(block, "_prefix") {
		path += "*"
	}
	// A star at the end of a deep path is how Vault says "this folder". Above a folder, it is a whole mount or more.
	named := slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return slices.Contains([]string{"*", "+", "data", "metadata"}, part) })
	isEverything := strings.HasSuffix(path, "*") && (len(named) == 0 || block == "path" && len(named) == 1 && !strings.HasSuffix(named[0], "*"))
	for _, capability := range capabilities {
		g := grant{phrase: "allows " + quote(capability) + ` on "` + quote(path) + `"`, kind: block, action: capability, target: path}
		// Every agent of Consul needs to read all nodes and services.
		g.wide = isEverything && (block == "path" || block == "key_prefix" || capability == "write") || capability == "sudo"
		grants = append(grants, g)
	}
	return grants
}

// OfStatement says in a few words what one statement of a policy has come to allow or, failing that, no
// longer allows. Either form may be nil. It returns "" if neither allows more than the other.
func OfStatement(before, after map[string]any) string {
	was, _ := policyGrants(map[string]any{"Statement": before})
	is, _ := policyGrants(map[string]any{"Statement": after})
	say := func(grants []grant, tense func(grant) string) string {
		if len(grants) == 0 {
			return ""
		}
		g := widest(grants)
		if len(grants) > 1 && !g.wide {
			return tense(*g) + ", and more"
		}
		return tense(*g)
	}
	return cmp.Or(say(beyond(is, byKind(was)), grant.begun), say(beyond(was, byKind(is)), grant.ended))
}
