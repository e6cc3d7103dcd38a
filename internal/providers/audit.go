package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/state"
)

// Audit is a question to a cloud's audit log: who changed a resource between two times.
type Audit struct {
	*state.Resource
	// Settings are the inputs of its provider.
	Settings map[string]any
	// Until is zero for a question up to now.
	From, Until time.Time
}

// Command returns the words of the command that asks it, or nil for a cloud whose log hist does not know.
func (a Audit) Command() []string {
	pkg, _, _ := strings.Cut(a.Type, ":")
	switch pkg {
	case "aws", "aws-native":
		return a.cloudTrail()
	case "gcp", "google", "google-native":
		return a.cloudLogging()
	case "azure", "azurerm", "azure-native":
		return a.activityLog()
	}
	return nil
}

func (a Audit) setting(key string) string {
	own, _ := a.Outputs()[key].(string)
	ofProvider, _ := a.Settings[key].(string)
	return cmp.Or(own, ofProvider)
}

func (a Audit) window() []string {
	flags := []string{"--start-time", stamp(a.From)}
	if !a.Until.IsZero() {
		flags = append(flags, "--end-time", stamp(a.Until))
	}
	return flags
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

var (
	// globalService matches the types whose events AWS keeps in us-east-1, wherever the provider points.
	globalService = regexp.MustCompile(`^aws(?:-native)?:(?:index/)?(?i:iam|cloudfront|organizations|route53(?:[/:]|zone|record|health))`)
	awsRegion     = regexp.MustCompile(`^[a-z]{2}(?:-[a-z]+)+-\d+$`)
	// fitsShorthand is what the AWS CLI takes as a value in key=value,key=value.
	fitsShorthand = regexp.MustCompile(`^[\w./:@+-]+$`)
)

func (a Audit) cloudTrail() []string {
	name := a.awsName()
	attribute := "AttributeKey=ResourceName,AttributeValue=" + name
	if !fitsShorthand.MatchString(name) {
		text, _ := json.Marshal(name) // a string always encodes
		attribute = `{"AttributeKey":"ResourceName","AttributeValue":` + string(text) + "}"
	}
	command := slices.Concat([]string{"aws", "cloudtrail", "lookup-events", "--lookup-attributes", attribute}, a.window())
	arn, _ := a.Outputs()["arn"].(string)
	region := a.setting("region")
	if parts := strings.Split(arn, ":"); len(parts) > 3 {
		region = cmp.Or(parts[3], region)
	}
	if globalService.MatchString(a.Type) && !strings.HasPrefix(arn, "arn:aws-") {
		region = "us-east-1"
	}
	if awsRegion.MatchString(region) {
		command = append(command, "--region", region)
	}
	return command
}

// awsName returns what CloudTrail files a resource's events under. One with no ARN, such as a rule or
// an inline policy, has an id that its provider made up, and is a part of the resource that it names.
func (a Audit) awsName() string {
	if arn, _ := a.Outputs()["arn"].(string); arn != "" {
		if strings.Contains(a.ID, "://") { // a queue's URL
			return arn
		}
		return a.ID
	}
	var owners []string
	for _, d := range a.PropertyDependencies {
		if owner, _ := a.Inputs()[d.Property].(string); fitsShorthand.MatchString(owner) {
			owners = append(owners, owner)
		}
	}
	inputs := a.Inputs()
	for _, key := range slices.Sorted(maps.Keys(inputs)) { // a program may also spell the owner's id out
		if owner, _ := inputs[key].(string); fitsShorthand.MatchString(owner) && strings.HasPrefix(a.ID, owner) && owner != a.ID && strings.HasSuffix(key, "Id") {
			owners = append(owners, owner)
		}
	}
	if at := slices.IndexFunc(owners, func(owner string) bool { return strings.Contains(a.ID, owner) }); at >= 0 {
		return owners[at]
	}
	return append(owners, a.ID)[0]
}

func (a Audit) cloudLogging() []string {
	name, _ := a.Outputs()["name"].(string)
	owner, _, _ := strings.Cut(a.ID, "/roles/") // a grant is logged under the resource whose policy it is in
	filter := fmt.Sprintf(`log_id("cloudaudit.googleapis.com/activity") AND protoPayload.resourceName:%q AND timestamp>=%q`, path.Base(cmp.Or(name, owner)), stamp(a.From))
	if !a.Until.IsZero() {
		filter += fmt.Sprintf(" AND timestamp<=%q", stamp(a.Until))
	}
	command := []string{"gcloud", "logging", "read", filter}
	if project := a.setting("project"); project != "" {
		command = append(command, "--project", project)
	}
	return command
}

func (a Audit) activityLog() []string {
	id, _, _ := strings.Cut(a.ID, "|") // an association has the ids of both its ends
	parts := strings.Split(id, "/")
	if len(parts) < 3 || parts[0] != "" || !strings.EqualFold(parts[1], "subscriptions") {
		return nil
	}
	command := slices.Concat([]string{"az", "monitor", "activity-log", "list", "--resource-id", id, "--subscription", parts[2]}, a.window())
	if a.Until.IsZero() { // it would end six hours after its start
		command = append(command, "--offset", "90d")
	}
	return command
}
