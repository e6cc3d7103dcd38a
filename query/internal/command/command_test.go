package command

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
)

func TestSSTsCommands(t *testing.T) {
	stack := index.Stack{Tool: index.SST, Name: index.StackName{Project: "shop", Stack: "dev"}}
	for arguments, want := range map[string]string{
		"preview --refresh --diff":   "sst diff --stage dev",
		"refresh":                    "sst refresh --stage dev",
		"cancel":                     "sst unlock --stage dev",
		"stack export --file a.json": "sst state export --stage dev > a.json",
		"stack import --file a.json": "EDITOR='cp a.json' sst state edit --stage dev",

		"state delete urn:pulumi:dev::shop::a:b:C::db": "sst state remove db --stage dev",
		// SST's nearest command would write the state.
		"refresh --preview-only": "",
	} {
		if got := (Builder{OtherBackend: "s3://sst-state"}).Pulumi(stack, strings.Fields(arguments)...); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestRecordKeepsTheBackendAndTheIndex(t *testing.T) {
	b := Builder{Selector: []string{"-s", "shop/dev", "--index", "my index"}, OtherBackend: "s3://state"}
	got := b.Record(index.Stack{Name: index.StackName{Project: "shop", Stack: "dev"}}, "preview")
	if want := "PULUMI_BACKEND_URL=s3://state hist record --index 'my index' -- pulumi preview -s organization/shop/dev"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
