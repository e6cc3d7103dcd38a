package facts

import (
	"os"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

func TestTableAgreesWithTheSample(t *testing.T) {
	counts := map[string]int{}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/sample.tsv")))) {
		columns := strings.Split(strings.TrimSpace(line), "\t")
		if strings.HasPrefix(line, "#") {
			continue
		}
		name, label, inTable := columns[0]+" "+columns[1], columns[3], columns[4] == "true"
		p := Builtin().Type(columns[0]).Property(state.PathOf(columns[1]))
		role := "nothing"
		for _, kind := range []Role{Setting, ReadOnly, Bookkeeping, Watched} {
			if p.Has(kind) {
				role = kind.String()
			}
		}
		counts[label+" as "+role]++
		isRight := (label == "setting") == (role == "setting") && p.InSchema()
		if !inTable {
			isRight = role == "nothing" && !p.InSchema()
		}
		if want, differs := knownDifferences[name]; differs && role != want || !differs && !isRight {
			t.Errorf("%s is %s, and the table says %s (in the schema: %t)", name, label, role, p.InSchema())
		}
	}
	if counts["setting as setting"] < 1900 || counts["read-only as read-only"]+counts["read-only as bookkeeping"] < 1400 {
		t.Error("too few are right")
	}
	t.Log(counts)
}

var knownDifferences = map[string]string{
	// Terraform takes this as an input, but only ever computes it from tags and the default tags.
	"aws:index/curReportDefinition:CurReportDefinition tagsAll":                                       "read-only",
	"aws:index/networkmanagerVpcAttachment:NetworkmanagerVpcAttachment tagsAll":                       "read-only",
	"aws:index/route53recoverycontrolconfigCluster:Route53recoverycontrolconfigCluster tagsAll":       "read-only",
	"aws:index/route53recoveryreadinessReadinessCheck:Route53recoveryreadinessReadinessCheck tagsAll": "read-only",
	"aws:index/ssoadminPermissionSet:SsoadminPermissionSet tagsAll":                                   "read-only",
	// Pulumi's own package has a setting by this name.
	"azurerm:index/frontdoor:Frontdoor frontendEndpoints": "setting",
	// Pulumi's own package has another type by this token, so these are not in its schema.
	"docker:index/image:Image build.buildArgs": "setting",
	"docker:index/image:Image build.shmSize":   "setting",
}
