package providers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/state"
)

// uniqueOutputs tell one object in a cloud from every other, the surest first.
var uniqueOutputs = []state.Path{{"metadata", "uid"}, {"uniqueId"}, {"selfLink"}, {"arn"}}

// SameObject reports whether two sets of outputs are of one object, and whether they say.
func SameObject(a, b map[string]any) (same, known bool) {
	for _, path := range uniqueOutputs {
		first, _ := path.Get(a).(string)
		second, _ := path.Get(b).(string)
		if first != "" && second != "" {
			return first == second, true
		}
	}
	return false, false
}

// localPackages make values or run commands, and keep nothing in a cloud.
var localPackages = []string{"random", "tls", "time", "null", "command", "local", "std", "archive"}

// IsLocal reports whether a type keeps nothing in a cloud, so that nobody can change or delete it there.
func IsLocal(resourceType string) bool {
	pkg, _, _ := strings.Cut(resourceType, ":")
	return slices.Contains(localPackages, pkg)
}

// IsTimer reports whether a type is one of the time provider's.
func IsTimer(resourceType string) bool { return strings.HasPrefix(resourceType, "time:") }

// IDNamesObject reports whether deleting a resource deletes the object that has its id.
func IDNamesObject(resourceType, id string) bool {
	return id != "" && id != "none" && id != "-" && id != state.UnknownMarker && !IsPatch(resourceType) && !IsLocal(resourceType)
}

// DifferingScopes returns the inputs in which two resources have different names, each of which may be the
// bucket, function or zone within which their ids count.
func DifferingScopes(a, b map[string]any) (keys []string) {
	for key := range a {
		if mayBeScope(key, a[key]) && mayBeScope(key, b[key]) && !diff.Equivalent(a[key], b[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// ScopesDiffer reports whether there is such an input.
func ScopesDiffer(a, b map[string]any) bool { return len(DifferingScopes(a, b)) > 0 }

// mayBeScope rules out documents, scripts and times, which are what a resource holds. Each dynamic provider has ids of its own.
func mayBeScope(key string, value any) bool {
	switch value := value.(type) {
	case float64:
		return strings.HasSuffix(key, "Id")
	case string:
		isContent := key != Code && (document.StartsAsJSON(value) || strings.Contains(value, "\n"))
		return value != "" && !isContent && !IsMetadata(state.Path{key}) && TimeOf(value).IsZero()
	}
	return false
}

// Realms are the settings of a provider under which equal ids surely name different objects. A new
// address or context, by contrast, may lead to the same server.
var Realms = []string{"region", "project", "subscriptionId"}

// Moved returns the one of some settings by which a provider's later inputs point elsewhere, and its earlier value.
func Moved(places []string, before, after map[string]any) (setting, from string, moved bool) {
	for _, setting := range places {
		from, _ := before[setting].(string)
		to, _ := after[setting].(string)
		_, unseen := after[setting].(state.Special) // a preview's table says only that it changes
		if from != "" && (unseen || to != "" && !strings.EqualFold(strings.TrimRight(from, "/"), strings.TrimRight(to, "/"))) {
			return setting, from, true
		}
	}
	return "", "", false
}

// awsAccount is an account's number in an ARN, or as the only one in a list.
var awsAccount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`arn:[\w-]+:[\w-]+:[\w-]*:(\d{12}):|^\[\s*"(\d{12})"\s*]$`)
})

// AccountIn returns the AWS account that some of a provider's settings or a resource's outputs name, and the key
// that does. Of several roles, the last is the one that acts.
func AccountIn(properties map[string]any) (key, account string) {
	for _, key := range []string{"arn", "assumeRoles", "assumeRole", "allowedAccountIds"} {
		text, _ := properties[key].(string)
		if accounts := awsAccount().FindAllStringSubmatch(text, -1); accounts != nil {
			last := accounts[len(accounts)-1]
			return key, last[1] + last[2]
		}
	}
	return "", ""
}

// RespellsPlace reports whether one value is the display name of the region that the other names, as Azure
// returns "West Europe" for westeurope.
func RespellsPlace(a, b any) bool {
	first, _ := a.(string)
	second, _ := b.(string)
	return strings.Contains(first, " ") != strings.Contains(second, " ") && strings.EqualFold(strings.ReplaceAll(first, " ", ""), strings.ReplaceAll(second, " ", ""))
}

// IsIn reports whether a resource's outputs say that it is in a region, a project or the like.
func IsIn(outputs map[string]any, setting, place string) bool {
	if setting == "profile" { // it is a name on the user's machine, which no resource knows
		return false
	}
	if own, says := outputs[setting].(string); says && own != "" {
		return own == place
	}
	for _, key := range []string{"arn", "id", "selfLink"} {
		if text, _ := outputs[key].(string); strings.Contains(text, ":"+place+":") || strings.Contains(text, "/"+place+"/") {
			return true
		}
	}
	return false
}

// PhysicalName returns the name under which inputs ask the cloud for an object, or "".
func PhysicalName(inputs map[string]any) string {
	for _, path := range []state.Path{{"metadata", "name"}, {"name"}, {"bucket"}, {"identifier"}, {"functionName"}, {"clusterIdentifier"}} {
		if name, _ := path.Get(inputs).(string); name != "" {
			return name
		}
	}
	return ""
}

// Address returns the output by which a cloud knows an object everywhere, such as an ARN, or "".
func Address(outputs map[string]any) string {
	selfLink, _ := outputs["selfLink"].(string)
	arn, _ := outputs["arn"].(string)
	return cmp.Or(selfLink, arn)
}
