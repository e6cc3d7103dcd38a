package transcript

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

const (
	urnU = "urn:pulumi:dev::app::aws:s3/bucket:Bucket::my logs"
	urnX = "urn:pulumi:dev::app::acme:index:Site$aws:iam/role:Role::ops's role"
)

func TestIntegrityWordings(t *testing.T) {
	expand := strings.NewReplacer("<U>", urnU, "<X>", urnX).Replace
	to := func(kind FaultKind) Fault { return Fault{Kind: kind, URN: urnU, Target: urnX} }
	for text, want := range map[string]Fault{
		"magic cookie mismatch; possible tampering/corruption detected":      {Kind: FaultMagic},
		"magic cookie mismatch: possible tampering/corruption detected":      {Kind: FaultMagic},
		"resource at index 3 missing required 'urn' field":                   {Kind: FaultMissingURN},
		"snippet at index 0 missing required 'uuid' field":                   {Kind: FaultSnippet},
		`duplicate snippet uuid "x" at indexes 0 and 1`:                      {Kind: FaultSnippet},
		"snapshot references unknown extensions: [0a1b 0a1b 2c3d]":           {Kind: FaultExtension, Target: "0a1b"},
		"snapshot references unknown extensions":                             {Kind: FaultExtension},
		"resource '<U>' missing required 'type' field":                       {Kind: FaultMissingType, URN: urnU},
		"resource '<U>' has 'custom false but non-empty ID":                  {Kind: FaultComponentID, URN: urnU},
		"provider <U> is not referenceable: bad type":                        {Kind: FaultProviderURN, URN: urnU},
		"failed to parse provider reference for resource <U>: expected '::'": {Kind: FaultProviderReference, URN: urnU},
		"duplicate resource <U> (not marked for deletion)":                   {Kind: FaultDuplicate, URN: urnU},
		"resource <U> refers to unknown provider <X>::0":                     {Kind: FaultProvider, URN: urnU, Target: urnX + "::0"},

		"child resource <U>'s parent <X> comes after it":                                         to(FaultParent),
		"child resource <U> refers to missing parent <X>":                                        to(FaultParent),
		"resource <U>'s dependency <X> comes after it":                                           to(FaultDependency),
		"resource <U>'s dependency <X> refers to missing resource":                               to(FaultDependency),
		"resource <U> dependency <X> refers to missing resource":                                 to(FaultDependency),
		"resource <U> refers to missing dependency <X>":                                          to(FaultDependency),
		"resource <U>'s property dependency <X> (from property role) comes after it":             to(FaultPropertyDependency),
		"resource <U>'s property dependency <X> (from property role) refers to missing resource": to(FaultPropertyDependency),
		"resource <U>'s property dependency <X> comes after it":                                  to(FaultPropertyDependency),
		"resource <U> refers to missing property dependency <X>":                                 to(FaultPropertyDependency),
		"resource <U> is specified as being deleted with <X>, which comes after it":              to(FaultDeletedWith),
		"resource <U> is specified as being deleted with <X>, which is missing":                  to(FaultDeletedWith),
		"resource <U> is specified as being replaced with <X>, which comes after it":             to(FaultReplaceWith),
		"resource <U> is specified as being replaced with <X>, which is missing":                 to(FaultReplaceWith),

		"resource <U> refers to missing property dependency <X>\n" +
			"Read Error: resource <U>'s property dependency <X> (from property role) refers to missing resource": to(FaultPropertyDependency),
	} {
		for _, frame := range []string{
			"error: .pulumi/stacks/dev.json: snapshot integrity failure; refusing to use it: %\nDone\n",
			"error: 2 errors occurred:\n    1) state file contains errors: %\n    2) importing this file could be dangerous\n",
		} {
			equal(t, text, parse(t, strings.Replace(frame, "%", expand(text), 1)).Faults, []Fault{want})
		}
	}
}

func TestOtherErrors(t *testing.T) {
	for text, want := range map[string]Problem{
		"error: the stack is currently locked by 1 lock(s). Either wait for the other process(es) to end or delete the lock file with `pulumi cancel`.\n" +
			"  s3://state/.pulumi/locks/organization/app/dev/1.json: created by ci@runner-7 (pid 41) at 2025-03-04T05:06:07Z": {
			Kind: StackLocked, Holder: "ci@runner-7 (pid 41)", Since: "2025-03-04T05:06:07Z",
		},
		"error: [409] Conflict: Another update is currently in progress.":                       {Kind: StackLocked},
		"Error: Required output ‘vpcId’ does not exist on stack ‘acme/net/prod’.":               {Kind: MissingOutput, Output: "vpcId", Stack: "acme/net/prod"},
		`error: stack reference output "vpcId" does not exist on stack "acme/net/prod"`:         {Kind: MissingOutput, Output: "vpcId", Stack: "acme/net/prod"},
		`error: Preview failed: unknown stack "acme/net/prod"`:                                  {Kind: MissingStack, Stack: "acme/net/prod"},
		"error: Duplicate resource URN '" + urnU + "'; try giving it a unique name":             {Kind: DuplicateName, URN: urnU},
		`error: resource "` + urnU + "\" cannot be deleted\n    because it is protected. To un": {Kind: Protected, URN: urnU},
	} {
		got := parse(t, text)
		equal(t, text, got.Problems, []Problem{want})
		equal(t, text, got.Faults, nil)
	}
}

// samples are hand-written, in the manner of CLIs and providers that the recordings lack.
var samples = map[string]struct {
	text    string
	outline []string
}{
	"old table with a console link": {`Updating (acme/prod):

     Type                         Name        Status                  Info
     pulumi:pulumi:Stack          my-app-prod **failed**              1 error
 +-  ├─ kubernetes:apps:Deployment  web app   replaced                [diff: +a,b-c~spec,x-y]
 +   │  └─ aws:s3:Bucket          logs        **creating failed**     1 error
 >-  └─ pulumi:pulumi:StackReference  acme/net/prod  read

Resources:
    +-1 replaced
    3 unchanged

Permalink: https://app.pulumi.com/acme/my-app/prod/updates/12
`, []string{
		"RAN update acme/my-app/prod 12 FAILED [replace:1 same:3]", "same Stack my-app-prod FAILED",
		`replace Deployment web app +a +b -c ~spec ~["x-y"]`, "create Bucket logs FAILED", "read StackReference acme/net/prod",
	}},
	"oldest wording": {`Previewing update of stack 'dev'
Previewing changes:
 *  pulumi:pulumi:Stack app-dev
 +  aws:s3:Bucket logs create
info: 1 change previewed:
    + 1 resource to create
      1 resource unchanged
`, []string{"PREVIEW update app/dev [create:1 same:1]", "create Bucket logs"}},
	"rows with no header": {` ~  aws:s3:Bucket logs update [diff: ~tags,protect]
 ~  aws:s3:Bucket logs updating (0s) [diff: ~tags,versio
`, []string{"PREVIEW", "update Bucket logs ~tags [protect]", "RAN", "update Bucket logs ~tags"}},
	"refresh": {`Refreshing (dev):
 ~  aws:s3:Bucket logs refreshing
 -  aws:s3:Bucket logs deleted
 ~  aws:s3:Bucket data updated [diff: ~tags]
`, []string{"RAN refresh dev", "refresh delete Bucket logs", "refresh update Bucket data ~tags"}},
	"table, then details": {`Previewing update (dev)
 ~  kubernetes:core:ConfigMap app update [diff: ~data]
Resources:
    ~ 1 to update
Do you want to perform this update? details
    ~ kubernetes:core/v1:ConfigMap: (update) 🔒
        [urn=urn:pulumi:dev::app::kubernetes:core/v1:ConfigMap::app]
      ~ data: {
          ~ app.conf: 
                Resources:
              - error: old {
              + error: new
          ~ arrow   : "a => b" => output<string>
          ~ policy  : (json) {
              ~ Version: "1" => "2"
            }
          - port    : "80"
          + port    : 80
          + "a.b/c" : {
              + d: 1
            }
        }
      ~ __meta: "a" => "b"
    + aws:s3/bucket:Bucket: (create)
        [urn=urn:pulumi:dev::app::aws:s3/bucket:Bucket::logs]
      + acl: "private"
    --outputs:--
  + url: "x"
`, []string{
		"PREVIEW update app/dev [update:1]",
		`update ConfigMap app ~data`,
		"create Bucket logs",
	}},
	"children after properties": {`Refreshing (dev):
  pulumi:pulumi:Stack: (same)
    [urn=urn:pulumi:dev::app::pulumi:pulumi:Stack::app-dev]
    --outputs:--
    url: "x"
    ~ a:b:Parent: (update)
        [urn=urn:pulumi:dev::app::a:b:Parent::outer]
      ~ script: 
          + echo
        ~ a:b:Child: (update)
            [urn=urn:pulumi:dev::app::a:b:Parent$a:b:Child::inner]
          ~ size: 1 => 2
`, []string{"RAN refresh app/dev", "refresh update Parent outer ~script", "refresh update Child inner ~size"}},
	"events of a failed update": {`{"resourcePreEvent":{"metadata":{"op":"refresh","urn":"urn:pulumi:dev::app::a:b:C::gone"}}}
{"resOutputsEvent":{"metadata":{"op":"delete","urn":"urn:pulumi:dev::app::a:b:C::gone"}}}
{"resourcePreEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::app::a:b:C::gone"}}}
{"resourcePreEvent":{"metadata":{"op":"replace","urn":"urn:pulumi:dev::app::a:b:C::db",
 "detailedDiff":{"zones[0]":{"diffKind":"update-replace"},"key":{"diffKind":"add"}},
 "old":{"inputs":{"zones":["a"]}},
 "new":{"inputs":{"zones":["b"],"key":{"4dabf18193072939515e22adb298388d":"1b47061264138c4ac30d75fd1eb44270","plaintext":"hunter2"}}}}}}
{"diagnosticEvent":{"urn":"urn:pulumi:dev::app::a:b:C::db","severity":"error","message":"<{%reset%}>no room<{%reset%}>\n"}}
{"summaryEvent":{"resourceChanges":{"create":1,"create-replacement":1}}}
`, []string{"RAN app/dev FAILED [create:1]", "refresh delete C gone", "create C gone", "replace C db FAILED +key ~zones[0]"}},
}

func TestSamples(t *testing.T) {
	for name, sample := range samples {
		equal(t, name, outline(parse(t, sample.text)), sample.outline)
	}
}

func TestStackHints(t *testing.T) {
	got := parse(t, "    pulumi:pulumi:Stack my-app-dev running\n")
	equal(t, "root names", got.RootNames, []string{"my-app-dev"})
	got = parse(t, "see urn:pulumi:prod::net::a:b:C::d\nUpdating (organization/app/dev):\n")
	equal(t, "stacks", got.Stacks, []state.StackName{{Project: "app", Stack: "dev"}, {Project: "net", Stack: "prod"}})
}

func TestOtherTextIsEmpty(t *testing.T) {
	for _, text := range []string{
		"", "\xfe\x9c\xff", "Updating files: 100% (3/3), done.\nrpc error: code = 3\n", "Resources:\n  Bucket:\n    Type: AWS::S3::Bucket\n",
		`{"steps":[{"op":"x"}],"urn":3}`, "12:30:45 created user\n- npm:run:build finished\n", "https://example.com/a/b/c/updates/3",
	} {
		if got := parse(t, text); !got.Empty() {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}
