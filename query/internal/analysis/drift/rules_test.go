package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func db(inputs string) Resource { return Thing("db", inputs) }

// object is a Kubernetes object of which a manager has written some fields.
func object(resourceType, inputs, outputs, manager, fields string) Resource {
	return Thing("kubernetes:apps/v1:"+resourceType+"::db", inputs).Out(outputs).
		Out(fmt.Sprintf(`"metadata":{"managedFields":[{"manager":%q,"fieldsV1":{"f:spec":{%s}}}]}`, manager, fields))
}

// edited is an object, and a refresh that finds it written by a manager.
func edited(resourceType, inputs, outputs, manager, fields string) []Run {
	return []Run{Up(object(resourceType, inputs, inputs, "pulumi", `"f:a":{}`)), Refresh(object(resourceType, inputs, outputs, manager, fields))}
}

// read is a resource whose outputs alone change: an update, and then a refresh for each but the first.
func read(outputs ...string) []Run { return readAs("Thing", outputs...) }

func readAs(resourceType string, outputs ...string) []Run {
	r := Thing(resourceType+"::db", `"size":1`)
	runs := []Run{Up(r.Out(outputs[0]))}
	for _, later := range outputs[1:] {
		runs = append(runs, Refresh(r.Out(later)))
	}
	return runs
}

func after(runs []Run, more ...Run) []Run { return slices.Concat(runs, more) }

const (
	admin       = `"policies":["arn:aws:iam::aws:policy/AdministratorAccess"]`
	oneSpec     = `"spec":{"a":1}`
	twoSpecs    = `"spec":{"a":1,"b":2}`
	noneAsked   = ``
	ignoresSize = `"ignoreChanges":["size"]`
)

var (
	resized = []Run{Up(db(`"size":1`)), Refresh(db(`"size":2`))}
	dotted  = slices.Repeat([]Run{Up(db(`"host":"a"`)).On("c1"), Refresh(db(`"host":"a."`))}, 3)
	opened  = slices.Repeat([]Run{Up(db(`"acl":"private"`)).On("c1"), Refresh(db(`"acl":"public-read"`))}, 3)
	policy  = Thing("ThingPolicy::policy", `"policy":"{\"a\":1}"`).From("thing", "db")
)

var scaler = Thing("aws:appautoscaling/target:Target::scaler", ``).From("resourceId", "db")

// scaled is a refresh that finds a service with more tasks.
func scaled(inputs string, others ...Resource) []Run {
	service := Thing("aws:ecs/service:Service::db", inputs)
	return []Run{Up(append([]Resource{service.Out(`"desiredCount":1`)}, others...)...), Refresh(append([]Resource{service.Out(`"desiredCount":3`)}, others...)...)}
}

// grown is a refresh that finds a larger disk in db, and the disk itself with some inputs.
func grown(disk string) []Run {
	with := func(gigabytes, disk string) []Resource {
		return []Resource{db(``).Out(`"disks":[{"volume":"vol-0123abcd","kind":"ssd","gigabytes":` + gigabytes + `}]`), Thing("disk", disk).As("vol-0123abcd")}
	}
	return []Run{Up(with("5", `"size":5`)...), Refresh(with("9", disk)...)}
}

func defaultTagLost(settings string) []Run {
	p, r := Provider("p", settings), Thing("aws:eks/cluster:Cluster::db", ``).Under("p")
	return []Run{Up(p, r.Out(`"tagsAll":{"team":"x","b":"y"}`)), Refresh(p, r.Out(`"tagsAll":{"b":"y"}`))}
}

// dismissed has what the last run did to db at a path. Each reason has a near miss beside it, which is drift.
var dismissed = []struct {
	name, path string
	want       Reason
	runs       []Run
}{
	{"equal JSON", "doc", FormatOnly, []Run{Up(db(`"doc":"{\"a\":1}"`)), Refresh(db(`"doc":"{ \"a\": 1 }"`))}},
	{"another case, once", "size", None, []Run{Up(db(`"size":"S"`)), Refresh(db(`"size":"s"`))}},
	{"another case at every refresh", "size", FormatOnly, Times(3, Up(db(`"size":"S"`)), Refresh(db(`"size":"s"`)))},
	{"the same order twice", "rules", FormatOnly, Times(2, Up(db(`"rules":[1,2]`)), Refresh(db(`"rules":[1,2]`).Out(`"rules":[2,1]`)))},
	{"an order that an update's refresh read", "rules", None, []Run{Up(db(`"rules":[1,2]`)), Up(db(`"rules":[1,2]`).Out(`"rules":[2,1]`)).Flag("refresh")}},
	{"an ignored value that it read", "size", None, []Run{Up(db(`"size":1`).With(ignoresSize)), Up(db(`"size":2`).With(ignoresSize)).Flag("refresh")}},
	{"a member that an update's refresh read, beside a secret", "rules", None, []Run{
		Up(db(`"rules":[1],"key":` + Secret("AAAA"))), Up(db(`"rules":[1],"key":` + Secret("BBBB")).Out(`"rules":[1,2]`)).Flag("refresh"),
	}},
	{"an edit between a default's coming and going", "tier", None, after(read(noneAsked, `"tier":"a"`), Up(db(`"size":2`)), Refresh(db(`"size":2`).Out(`"tier":"a"`)), Refresh(db(`"size":2`).Out(`"tier":"b"`)))},
	{"another order, once", "rules", None, []Run{Up(db(`"rules":[1,2]`)), Refresh(db(`"rules":[2,1]`))}},
	{"another order of a set", "securityGroups", FormatOnly, readAs("aws:lb/loadBalancer:LoadBalancer", `"securityGroups":["a","b"]`, `"securityGroups":["b","a"]`)},
	{"a new member of a list whose order flaps", "rules", None, after(Times(3, Up(db(`"rules":[1,2]`)), Refresh(db(`"rules":[2,1]`))), Refresh(db(`"rules":[2,1,3]`)))},
	{"another value", "size", None, resized},
	{"a firewall's other action", "action", None, []Run{Up(db(`"action":{"block":{}}`)), Refresh(db(`"action":{"allow":{}}`))}},

	{"only read", "size", NotManaged, []Run{Up(db(`"size":1`).With(`"external":true`)), Refresh(db(`"size":2`).With(`"external":true`))}},
	{"beside a patch", "spec.b", BesidePatch, edited("DeploymentPatch", oneSpec, twoSpecs, "helm", `"f:b":{}`)},
	{"within a patch", "spec.a", None, edited("DeploymentPatch", oneSpec, `"spec":{"a":2}`, "helm", `"f:a":{}`)},

	{"after a lost update", "size", AfterGap, []Run{Up(db(`"size":1`)), Up(db(`"size":2`)).Lost(), Refresh(db(`"size":2`))}},
	{"written before the refresh began", "size", EarlierRun, []Run{Up(db(`"size":1`)), Refresh(db(`"size":2`).With(`"modified":"2025-01-01T01:30:00Z"`))}},
	{"written by the refresh", "size", None, []Run{Up(db(`"size":1`)), Refresh(db(`"size":2`).Written())}},

	{"an object's status", "status.ready", Bookkeeping, edited("Deployment", oneSpec, `"status":{"ready":1}`, "kubectl", `"f:a":{}`)},
	{"a field of Kubernetes's own", "spec.b", ByServer, edited("Deployment", oneSpec, twoSpecs, "kube-controller-manager", `"f:b":{}`)},
	{"one that the program sets", "spec.a", None, edited("Deployment", oneSpec, `"spec":{"a":2}`, "kube-controller-manager", `"f:a":{}`)},
	{"a manager that is named like a controller", "spec.b", None, edited("Deployment", oneSpec, twoSpecs, "sidecar-controller", `"f:b":{}`)},
	{"a person's field", "spec.b", None, edited("Deployment", oneSpec, twoSpecs, "kubectl-edit", `"f:b":{}`)},
	{"nobody's field", "spec.b", ByServer, edited("Deployment", oneSpec, twoSpecs, "kubectl-edit", `"f:c":{}`)},

	{"a count", "nodeCount", LooksLikeStatus, read(`"nodeCount":1`, `"nodeCount":2`)},
	{"a count that the program sets", "nodeCount", None, []Run{Up(db(`"nodeCount":1`)), Refresh(db(`"nodeCount":1`).Out(`"nodeCount":2`))}},
	{"a switch with a status's name", "state", None, read(`"state":"ENABLED"`, `"state":"DISABLED"`)},

	{"a setting with a status's name", "version", None, readAs("aws:eks/cluster:Cluster", `"version":"1.29"`, `"version":"1.30"`)},
	{"a read-only output", "platformVersion", ReadOnly, readAs("aws:eks/cluster:Cluster", `"platformVersion":"eks.1"`, `"platformVersion":"eks.2"`)},
	{"a default tag, in a read-only map", "tagsAll.team", None, defaultTagLost(`"defaultTags":{"tags":{"team":"x"}}`)},
	{"another entry of such a map", "tagsAll.team", ReadOnly, defaultTagLost(``)},
	{"the time of a run", "seen", TimeOfRun, read(`"seen":"2025-01-01T01:00:00Z"`, `"seen":"2025-01-01T02:00:00Z"`)},
	{"another time", "seen", LooksLikeStatus, read(`"seen":"2025-01-01T01:00:00Z"`, `"seen":"2031-01-01T02:00:00Z"`)},
	{"an empty member", "rules[1]", None, read(`"rules":[{"a":1}]`, `"rules":[{"a":1},{}]`)},
	{
		"an empty rule that a person wrote", "spec.ingress[1]", None,
		edited("NetworkPolicy", `"spec":{"ingress":[{"a":1}]}`, `"spec":{"ingress":[{"a":1},{}]}`, "kubectl-edit", `"f:ingress":{}`),
	},

	{"a merged copy", "tagsAll.a", Repeat, read(`"tags":{},"tagsAll":{}`, `"tags":{"a":"x"},"tagsAll":{"a":"x"}`)},
	{"a tag in the copy alone", "tagsAll.a", None, read(`"tags":{},"tagsAll":{}`, `"tags":{},"tagsAll":{"a":"x"}`)},
	{"computed from a setting", "url", Repeat, []Run{Up(db(`"host":"alpha"`).Out(`"url":"//alpha"`)), Refresh(db(`"host":"gamma"`).Out(`"url":"//gamma"`))}},
	{"a value of its own beside the flips", "host", None, after(dotted, Up(db(`"host":"a"`)).On("c1"), Refresh(db(`"host":"b"`)))},

	{"a flip", "host", Flaps, dotted},
	{"a second edit that an update's refresh reads", "size", None, []Run{
		Up(db(`"size":1`)), Refresh(db(`"size":1`).Out(`"size":2`)), Up(db(`"size":1`).Out(`"size":3`)).Flag("refresh").Counting("update", 1),
	}},
	{"a flip that opens access", "acl", None, opened},

	{"the first read that the index has", "tier", MayBeDefault, []Run{Up(db(``)), Refresh(db(``)).Lost(), Up(db(``)), Refresh(db(`"tier":"a"`))}},
	{"a later read", "tier", None, []Run{Up(db(``)), Refresh(db(``)), Up(db(``)), Refresh(db(`"tier":"a"`))}},

	{"read back by an update", "tier", OwnUpdate, after(read(`"tier":"a"`), Up(db(`"size":2`).Out(`"tier":"b"`)))},
	{"read by an update's refresh", "tier", None, after(read(`"tier":"a"`), Up(db(`"size":1`).Out(`"tier":"b"`)).Flag("refresh"))},
	{"access that an update reads back", "policies", None, after(read(`"policies":[]`), Up(db(`"size":2`).Out(admin)))},

	{"back as asked", "size", BackAsSet, after(resized, Refresh(db(`"size":1`)))},
	{"back as it was made", "tier", BackAsSet, read(`"tier":"a"`, `"tier":"b"`, `"tier":"a"`)},
	{"on to a third value", "tier", None, read(`"tier":"a"`, `"tier":"b"`, `"tier":"c"`)},
	{"a stray member goes", "users", BackAsSet, read(`"users":["a"]`, `"users":["a","b"]`, `"users":["a"]`)},
	{"a first member goes", "users", None, read(`"users":["a","b"]`, `"users":["a"]`)},
	{
		"a member that was asked for is back, with defaults", "rules[1]", BackAsSet,
		[]Run{Up(db(`"rules":[{"a":1},{"b":2}]`)), Refresh(db(`"rules":[{"a":1}]`)), Refresh(db(`"rules":[{"a":1},{"b":2,"c":3}]`))},
	},
	{"a wider twin of such a member", "rules[1]", None, []Run{Up(db(`"rules":[{"a":1}]`)), Refresh(db(`"rules":[{"a":1},{"a":1,"from":"::/0"}]`))}},

	{"a relative's value", "policy", AnotherResource, []Run{Up(db(``), policy), Refresh(db(``).Out(`"policy":"{\"a\":1}"`), policy)}},
	{"another value than the relative's", "policy", None, []Run{Up(db(``).Out(`"policy":""`), policy), Refresh(db(``).Out(`"policy":"{\"a\":2}"`), policy)}},
	{"a disk that grew, in its server's list", "disks[0].gigabytes", AnotherResource, grown(`"size":9`)},
	{"the disk says otherwise", "disks[0].gigabytes", None, grown(`"size":5`)},

	{"written through its twin", "size", AnotherResource, []Run{
		Up(Thing("twin", `"size":1`).As("x"), db(`"size":1`).As("x")), Up(Thing("twin", `"size":2`).As("x").Written(), db(`"size":1`).As("x")),
		Refresh(Thing("twin", `"size":2`).As("x"), db(`"size":2`).As("x")),
	}},
	{"emptied by the deletion of its twin", "grants", OwnDeletion, []Run{
		Up(Thing("twin", `"grants":["a"]`).As("x").Made(), db(`"grants":["a"]`).As("x").Made()), Up(db(`"grants":["a"]`).As("x")), Refresh(db(`"grants":[]`).As("x")),
	}},
	{"new with an upgrade", "tier", Upgraded, []Run{
		Up(Provider("p", `"version":"1.0.0"`), db(``).Under("p")), Refresh(Provider("p", `"version":"1.0.0"`), db(``).Under("p")),
		Up(Provider("p", `"version":"2.0.0"`), db(``).Under("p")), Refresh(Provider("p", `"version":"2.0.0"`), db(``).Under("p").Out(`"tier":"a"`)),
	}},
	{"a zero in the first read", "spot", FilledIn, read(noneAsked, `"spot":false`)},
	{"new in the first read", "tier", MayBeDefault, read(noneAsked, `"tier":"a"`)},
	{"a key of a map that the program sets", "params.b", None, []Run{Up(db(`"params":{"a":1}`)), Refresh(db(`"params":{"a":1}`).Out(`"params":{"a":1,"b":2}`))}},
	{"new in the second read", "tier", None, read(noneAsked, noneAsked, `"tier":"a"`)},
	{"a tag in the first read", "tags.a", None, read(noneAsked, `"tags":{"a":"x"}`)},
	{"a plain policy in the first read", "policies", None, read(noneAsked, `"policies":["default"]`)},
	{"open access in the first read", "policies", None, read(noneAsked, admin)},
	{
		"a policy that no earlier read had, after a write", "policies", None,
		after(read(noneAsked, noneAsked), Up(db(`"size":2`)), Refresh(db(`"size":2`).Out(`"policies":["billing"]`))),
	},
	{
		"a policy that only reads return, after a write", "policies", FilledIn,
		after(read(noneAsked, `"policies":["default"]`), Up(db(`"size":2`)), Refresh(db(`"size":2`).Out(`"policies":["default"]`))),
	},

	{"a whole output goes", "tier", NoLongerReported, read(`"tier":"a"`, noneAsked)},
	{"a part of one goes, in a later read", "log.to", None, read(`"log":{"to":"a","n":1}`, `"log":{"to":"a","n":1}`, `"log":{"n":1}`)},

	{"it moves in every read", "depth", Gauge, read(`"depth":1`, `"depth":2`, `"depth":3`, `"depth":4`)},
	{"a list grows in every read", "users", None, read(`"users":[]`, `"users":["a"]`, `"users":["a","b"]`, `"users":["a","b","c"]`, `"users":["a","b","c","d"]`)},
	{"a retention moves in every read", "retentionDays", None, read(`"retentionDays":9`, `"retentionDays":8`, `"retentionDays":7`, `"retentionDays":6`)},
	{"a tag with no text", "tags.skip", None, read(`"tags":{"a":"x"}`, `"tags":{"a":"x","skip":""}`)},
	{"a new copy of the labels", "effectiveLabels.a", Repeat, read(`"labels":{"a":"x"}`, `"labels":{"a":"x"}`, `"labels":{"a":"x"},"effectiveLabels":{"a":"x"}`)},
	{
		"read by a failed update that wrote nothing", "size", None,
		[]Run{Up(db(`"size":1`)), Up(db(`"size":2`)).Flag("refresh").Counting("same", 1).Failing()},
	},
	{"a region's display name", "location", FormatOnly, readAs("azure-native:web:WebApp", `"location":"westeurope"`, `"location":"West Europe"`)},
	{"another region's", "location", None, readAs("azure-native:web:WebApp", `"location":"westeurope"`, `"location":"North Europe"`)},
	{"an instance that has started", "instanceState", ReadOnly, readAs("aws:ec2/instance:Instance", `"instanceState":"pending"`, `"instanceState":"running"`)},
	{"one that was stopped", "instanceState", None, readAs("aws:ec2/instance:Instance", `"instanceState":"running"`, `"instanceState":"stopped"`)},
	{"a claim that is being deleted", "metadata.deletionTimestamp", None, readAs("kubernetes:core/v1:PersistentVolumeClaim",
		`"metadata":{"managedFields":[]}`, `"metadata":{"managedFields":[],"deletionTimestamp":"2001-01-01T00:00:00Z"}`)},
	{"a pool that scales by itself", "nodeCount", Automatic, readAs("gcp:container/nodePool:NodePool", `"autoscaling":{"maxNodeCount":9},"nodeCount":1`, `"autoscaling":{"maxNodeCount":9},"nodeCount":3`)},
	{"one that does not", "nodeCount", None, readAs("gcp:container/nodePool:NodePool", `"nodeCount":1`, `"nodeCount":3`)},
	{"a service with a scaler", "desiredCount", Automatic, scaled(``, scaler)},
	{"one without", "desiredCount", None, scaled(``)},
	{"one whose count the program sets", "desiredCount", None, scaled(`"desiredCount":1`, scaler)},
	{"it has moved twice", "depth", None, read(`"depth":1`, `"depth":2`, `"depth":3`)},
	{"access moves in every read", "acl", None, read(`"acl":"a"`, `"acl":"b"`, `"acl":"c"`, `"acl":"d"`)},
}

func TestEvidence(t *testing.T) {
	tested := map[Reason]bool{}
	for _, c := range dismissed {
		tested[c.want] = true
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			Read(t, c.runs, func(h *history.History) {
				edits := newLedger(flap.NewFinder(h), true).judge(h.StepOf(h.EventAt(Named(h, "db"), h.Latest())))
				at := slices.IndexFunc(edits, func(e *Edit) bool { return e.Path.String() == c.path })
				if at < 0 {
					t.Fatalf("nothing changed at %s", c.path)
				}
				if got := edits[at].Reason; got != c.want {
					t.Errorf("the reason is %d, want %d", got, c.want)
				}
			})
		})
	}
	for _, r := range slices.Concat(rules, rulesIfUnset) {
		if onlyOfTables := r.reason == MayBeFlap; !tested[r.reason] && !onlyOfTables {
			t.Errorf("reason %d has no case", r.reason)
		}
	}
}

func TestWhyAResourceIsGone(t *testing.T) {
	keep := Thing("keep", ``)
	group := func(ports string) Resource { return Thing("Group::group", `"ingress":[`+ports+`]`) }
	rule := Thing("GroupRule::db", `"port":443`).From("group", "group")
	role := Thing("postgresql:index/role:Role::role", ``).As("app").Out(`"roles":[]`)
	grant := Thing("postgresql:index/grantRole:GrantRole::db", `"role":"app"`).From("role", "role")
	both := []Run{Up(group(`{"port":22}`), rule), Refresh(group(`{"port":22},{"port":443}`), rule)}
	says := func(reason Reason, by int) string { return fmt.Sprint(reason, " by ", by) }
	Check(t, []Case{
		Says("deleted by hand", says(None, -1), Up(keep, db(``)), Refresh(keep).Counting("delete", 1)),
		Says("a job that cleans up after itself", says(Expired, -1),
			Up(keep, Thing("kubernetes:batch/v1:Job::db", `"spec":{"ttlSecondsAfterFinished":60}`)), Refresh(keep).Counting("delete", 1)),
		Says("only read", says(NotManaged, -1), Up(keep, db(``).With(`"external":true`)), Refresh(keep)),
		Says("after a lost update", says(AfterGap, -1), Up(keep, db(``)), Up(keep).Lost(), Refresh(keep)),
		Says("uncounted", says(RemovedByEdit, -1), Up(keep, db(``)), Refresh(keep).Counting("same", 1)),
		Says("deleted with its twin", says(OwnDeletion, 1), Up(keep.As("x").Made(), db(``).As("x").Made()), Up(db(``).As("x")), Refresh()),
		Says("after an update that only made it again", says(None, -1), Up(keep, db(``).As("x").Made()),
			Up(keep, db(``).As("x").Made()).Flag("refresh").Counting("replace", 1).Logged(Missed(db(``).As("x"))), Refresh(keep).Counting("delete", 1)),
		Says("after a read that found it", says(None, -1),
			Up(keep.As("x").Made(), db(``).As("x").Made()), Up(db(``).As("x")), Refresh(db(``).As("x")), Refresh()),
		Says("revoked by its group", says(Revoked, 2), after(both, Up(group(`{"port":22}`), rule), Refresh(group(`{"port":22}`)))...),
		Says("revoked within an update that refreshed first", says(Revoked, 1),
			Up(role, grant), Up(role.Written(), grant).Flag("refresh"), Refresh(role).Counting("delete", 1)),
		Says("its group lost another rule", says(None, -1), after(both, Up(group(`{"port":443}`), rule), Refresh(group(``)))...),
	}, func(h *history.History) []string {
		o := h.StepOf(h.EventAt(Named(h, "db"), h.Latest()))
		return []string{says(newLedger(flap.NewFinder(h), true).judgeGone(o))}
	})
}

func TestResolutions(t *testing.T) {
	keep := Thing("keep", ``)
	ignoring := func(r Resource) Resource { return r.With(`"ignoreChanges":["size","acl"]`) }
	attached, gone := read(`"policies":[]`, admin), []Run{Up(keep, db(``)), Refresh(keep)}
	attachment := Thing("PolicyAttachment::a", `"arn":"arn:aws:iam::aws:policy/AdministratorAccess"`).From("role", "db")
	document := func(a, b int) Resource { return db(`"size":1`).Out(fmt.Sprintf(`"doc":"{\"a\":%d,\"b\":%d}"`, a, b)) }
	says := func(ending Ending, traits ...string) string {
		return strings.TrimSpace(fmt.Sprint(int(ending), " ", strings.Join(traits, " ")))
	}
	Check(t, []Case{
		Says("no run since", says(NotEnded), resized...),
		Says("a failed update", says(NotEnded), after(resized, Up(db(`"size":2`)).Failing())...),
		Says("put back", says(PutBack), after(resized, Up(db(`"size":1`)))...),
		Says("found put back", says(FoundPutBack), after(resized, Refresh(db(`"size":1`)))...),
		Says("one of two new members is taken in", says(SetToThirdValue), Up(db(`"ports":[1]`)), Refresh(db(`"ports":[1]`).Out(`"ports":[1,2,3]`)), Up(db(`"ports":[1,2]`).Written())),
		Says("an edit within a flap of format", says(TakenIn), after([]Run{Up(db(`"doc":"{\"a\":1}"`)), Refresh(db(`"doc":"{ \"a\": 2 }"`))},
			Times(3, Up(db(`"doc":"{\"a\":2}"`)).On("c1"), Refresh(db(`"doc":"{ \"a\": 2 }"`)))...)...),
		Says("a third value", says(SetToThirdValue), after(resized, Up(db(`"size":3`)))...),
		Says("deleted", says(ResourceDeleted), after(resized, Up(keep))...),
		Says("replaced", says(ResourceReplaced), after(resized, Up(db(`"size":1`).As("new")))...),
		Says("retained", says(LeftState), Up(db(`"size":1`)), Refresh(db(`"size":2`).With(`"retainOnDelete":true`)), Up(keep)),
		Says("taken in", says(TakenIn), after(resized, Up(db(`"size":2`)))...),
		Says("taken in by a relative", says(TakenIn), after(attached, Up(db(`"size":1`).Out(admin), attachment))...),
		Says("ignored since", says(Disregarded), after(resized, Up(ignoring(db(`"size":2`))))...),
		Says("ignored all along", says(Disregarded), Up(ignoring(db(`"size":1`))), Refresh(ignoring(db(`"size":2`)))),
		Says("ignored access", says(NotEnded), Up(ignoring(db(`"acl":"a"`))), Refresh(ignoring(db(`"acl":"b"`)))),
		Says("added beside the program", says(NotEnded, "unmanaged"), attached...),
		Says("left by an update", says(NotEnded, "unmanaged", "survived"), after(attached, Up(db(`"size":2`).Out(admin)))...),
		Says("a document changes elsewhere", says(NotEnded, "unmanaged", "survived"), Up(document(1, 1)), Refresh(document(2, 1)), Up(document(2, 2))),
		Says("still gone", says(NotEnded), gone...),
		Says("created again", says(CreatedAgain), after(gone, Up(keep, db(``)))...),
		Says("left gone", says(LeftGone), after(gone, Up(keep))...),
	}, func(h *history.History) (said []string) {
		for _, v := range Find(flap.NewFinder(h), h.Everything()).Drift {
			var traits []string
			if v.Unmanaged() {
				traits = append(traits, "unmanaged")
			}
			if v.Open && v.Resolution.Survived >= 0 {
				traits = append(traits, "survived")
			}
			said = append(said, says(v.Resolution.Ending, traits...))
		}
		return said
	})
}

func TestTheLedger(t *testing.T) {
	label := func(asked, found, manager, fields string) Resource {
		return Thing("kubernetes:core/v1:Pod::db", `"metadata":{"labels":{`+asked+`}}`).
			Out(fmt.Sprintf(`"metadata":{"labels":{%s},"managedFields":[{"manager":%q,"fieldsV1":{"f:metadata":{"f:labels":{%s}}}}]}`, found, manager, fields))
	}
	own, written := label(`"a":"1"`, `"a":"1"`, "pulumi", `"f:a":{}`), label(`"a":"1"`, `"a":"2","b":"2"`, "kubectl", `"f:a":{},"f:b":{}`)
	filled := []Run{Up(db(``)), Refresh(db(`"tier":"a"`))}
	const web = `{"protocol":"tcp","fromPort":443,"toPort":443,"cidrBlocks":["10.0.0.0/8"]}`
	const ssh = `{"protocol":"tcp","fromPort":22,"toPort":22,"cidrBlocks":["0.0.0.0/0"]`
	ignoring := func(acl string) Resource { return db(`"acl":"` + acl + `"`).With(`"ignoreChanges":["acl"]`) }
	Check(t, []Case{
		Says("access comes first", "policies critical; acl warning; a warning", read(`"a":1,"acl":1,"policies":[]`, `"a":2,"acl":2,`+admin)...),
		Says("an open rule that is edited", "ingress critical; ingress[0].description warning",
			readAs("aws:ec2/securityGroup:SecurityGroup", `"ingress":[]`, `"ingress":[`+ssh+`}]`, `"ingress":[`+ssh+`,"description":"bob"}]`)...),
		Says("only the harmless half is left", "policies warning",
			read(`"policies":[]`, `"policies":["arn:aws:iam::aws:policy/AdministratorAccess","logs"]`, `"policies":["logs"]`)...),
		Says("a rule that gave way to another is back", "ingress[1] info; ingress[0] info", readAs("aws:ec2/securityGroup:SecurityGroup",
			`"ingress":[`+web+`]`, `"ingress":[`+web+`,`+ssh+`}]`, `"ingress":[`+ssh+`}]`, `"ingress":[`+web+`]`)...),
		Says("a database that runs again", "status info", readAs("aws:rds/instance:Instance", `"status":"available"`, `"status":"stopped"`, `"status":"backing-up"`)...),
		Says("access under ignoreChanges", "acl critical", Up(ignoring("private")), Refresh(ignoring("public-read")), Up(ignoring("public-read"))),
		Says("a value of the first read", "tier warning", filled...),
		Says("is no default for outlasting an update", "tier warning", after(filled, Up(db(``).Out(`"tier":"a"`)))...),
		Says("one write to labels", "metadata.labels.a warning; metadata.labels.b warning", Up(own), Refresh(written)),
		Says("is one verdict once it is over", "metadata.labels.a info", Up(own), Refresh(written), Up(own)),
	}, func(h *history.History) (said []string) {
		for _, v := range Find(flap.NewFinder(h), h.Everything()).Drift {
			said = append(said, v.Path+" "+string(v.Severity))
		}
		return said
	})
}

func TestIsMost(t *testing.T) {
	for counts, want := range map[[2]int]bool{{1, 0}: false, {2, 0}: true, {2, 1}: false, {3, 2}: true, {3, 3}: false} {
		if lost.IsMost(counts[0], counts[1]) != want {
			t.Errorf("%d gone beside %d: %t", counts[0], counts[1], !want)
		}
	}
}

// An IP set holds up to 10,000 addresses.
func BenchmarkHalfOfALongListIsExchanged(b *testing.B) {
	addresses := func(first int) string {
		var list []string
		for i := first; i < first+10_000; i++ {
			list = append(list, fmt.Sprintf(`"10.%d.%d.0/24"`, i/256, i%256))
		}
		return `"addresses":[` + strings.Join(list, ",") + `],"n":1`
	}
	for name, r := range map[string]func(string) Resource{"asked": db, "unasked": db(``).Out} {
		b.Run(name, func(b *testing.B) {
			Read(b, []Run{Up(r(addresses(0))), Refresh(r(addresses(5_000))), Up(r(addresses(5_000)))}, func(h *history.History) {
				for b.Loop() {
					Find(flap.NewFinder(h), h.Everything())
				}
			})
		})
	}
}
