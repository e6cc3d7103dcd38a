package hazard

import (
	"fmt"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
	. "github.com/stackhist/hist/query/internal/testhistory"
)

func say(found []*Verdict) []string {
	return lists.Map(found, func(v *Verdict) string {
		return fmt.Sprint(v.Kind, " ", lists.Map(v.URNs, state.URN.Name), " ", v.Severity)
	})
}

func hazards(h *history.History) []string { return say(Find(h, h.Everything(), nil)) }

// queue is an entry for the object that has the id "orders".
func queue(name, inputs string) Resource { return Thing(name, inputs).As("orders") }

var keep = Thing("keep", ``)

func TestDeletionsOfALiveObject(t *testing.T) {
	a, b := queue("a", ``), queue("b", ``)
	renamed := func(old, successor Resource, later ...Run) []Run {
		return append([]Run{Up(keep, old.Made()), Up(keep, successor.Made()).Counting("create", 1).Counting("delete", 1)}, later...)
	}
	replaced := func(before, after []Resource, later ...Run) []Run {
		return append([]Run{Up(before...), Up(after...).Counting("replace", 1)}, later...)
	}
	role := func(uid string) []Resource {
		return []Resource{queue("kubernetes:rbac/v1:ClusterRole::a", ``).Out(`"metadata":{"uid":"` + uid + `"}`).Made()}
	}
	under := func(provider Resource, first ...Resource) []Resource {
		return append(first, provider, a.Made().Under(provider.Name))
	}
	cluster := func(id string) []Resource {
		return under(Provider("p", ``).As(id).From("config", "cluster"), Thing("cluster", ``).As(id+"-cluster"))
	}
	plain := []Resource{keep, a.Made()}
	attached := func(name, policy string) Resource {
		return Thing("aws:iam/rolePolicyAttachment:RolePolicyAttachment::"+name, `"role":"app","policyArn":"`+policy+`"`)
	}
	const object = "aws:s3/bucketObject:BucketObject::"
	member := func(name, user string) Resource { return Thing(name, `"user":"`+user+`"`).As(user).Made() }
	Check(t, []Case{
		Says("a rename", "renamed-without-alias [b] critical", renamed(a, b)...),
		Says("with another policy", "renamed-without-alias [b] critical", renamed(queue("a", `"policy":"{\"a\":1}"`), queue("b", `"policy":"{\"a\":2}"`))...),
		Says("in another bucket", "", renamed(queue(object+"a", `"bucket":"one"`), queue(object+"b", `"bucket":"two"`))...),
		Says("in another resource", "", renamed(queue("a", `"in":"one"`), queue("b", `"in":"two"`).From("in", "keep"))...),
		Says("with an edit of which nothing is known", "renamed-without-alias [b] critical", renamed(queue("a", `"mode":"one"`), queue("b", `"mode":"two"`))...),
		Says("to a later spelling of its type", "renamed-without-alias [b] critical",
			renamed(queue("aws:s3/bucketV2:BucketV2::a", ``), queue("aws:s3/bucket:Bucket::b", ``))...),
		Says("each takes the object of the next", "taken-over [a] critical",
			Up(member("a", "ann"), member("b", "bob")), Up(member("a", "bob")).Counting("replace", 1).Counting("delete", 1)),
		Says("an attachment, whose ids are made up", "renamed-without-alias [b] critical", renamed(attached("a", "s3"), attached("b", "s3"))...),
		Says("of another policy", "", renamed(attached("a", "s3"), attached("b", "sqs"))...),
		Says("the old one is retained", "", renamed(a.With(`"retainOnDelete":true`), b)...),
		Says("a refresh finds it there", "", renamed(a, b, Refresh(keep, b))...),
		Says("a refresh finds it gone", "renamed-without-alias [b] critical", renamed(a, b, Refresh(keep))...),
		Says("and it is made again", "renamed-without-alias [b] info", renamed(a, b, Refresh(keep), Up(keep, b.Made()))...),

		Says("a replacement with the same uid", "same-id-replaced [a] critical", replaced(role("one"), role("one"))...),
		Says("with another", "", replaced(role("one"), role("two"))...),
		Says("one that the provider asked for", "", replaced(plain, plain)...),
		Says("one that was forced", "same-id-replaced [a] critical", Up(plain...), Up(plain...).Counting("replace", 1).Flag("replace")),
		Says("which is then found gone", "same-id-replaced [a] critical", replaced(plain, plain, Refresh(keep))...),
		Says("for a new provider", "same-id-replaced [a] critical", replaced(under(Provider("p", `"role":"a"`).As("one")), under(Provider("p", `"role":"b"`).As("two")))...),
		Says("in another region", "", replaced(under(Provider("p", `"region":"a"`).As("one")), under(Provider("p", `"region":"b"`).As("two")))...),
		Says("on a new cluster", "", replaced(cluster("one"), cluster("two"))...),
		Says("beside an upgrade of the plugin", "", replaced(under(Provider("default_1", `"version":"1"`)), under(Provider("default_2", `"version":"2"`)))...),
		Says("the old copy still waits", "", replaced(role("one"), append(role("one"), role("one")[0].With(`"delete":true`)))...),
	}, hazards)
}

func TestSharedIDs(t *testing.T) {
	a, b := queue("a", ``), queue("b", ``)
	sideBySide := func(region string) Run {
		return Up(Provider("p", `"region":"a"`), Provider("q", `"region":"`+region+`"`), a.Under("p"), b.Under("q"))
	}
	Check(t, []Case{
		Says("two entries", "shared-id [a b] critical", Up(a, b)),
		Says("one was deleted, and the object with it", "shared-id [a] critical", Up(a.Made(), b.Made()), Up(a)),
		Says("an old copy with the live one's id is deleted", "same-id-replaced [a] critical", Up(a, a.With(`"delete":true`)).Failing(), Up(a)),
		Says("in two scopes", "", Up(queue("a", `"in":"one"`), queue("b", `"in":"two"`))),
		Says("what changes in place is no scope", "shared-id [a b] critical", Up(queue("a", `"in":"one"`), queue("b", `"in":"one"`)), Up(queue("a", `"in":"one"`), queue("b", `"in":"two"`))),
		Says("nor is a time", "shared-id [a b] critical", Up(queue("a", `"at":"2026-01-01T10:00:00Z"`), queue("b", `"at":"2026-01-02T10:00:00Z"`))),
		Says("two types", "", Up(a, queue("Policy::b", ``))),
		Says("one is only read", "", Up(a, b.With(`"external":true`))),
		Says("two ARNs", "", Up(a.Out(`"arn":"one"`), b.Out(`"arn":"two"`))),
		Says("no object", "", Up(queue("random:index:Pet::a", ``), queue("random:index:Pet::b", ``))),
		Says("like providers", "shared-id [a b] critical", sideBySide("a")),
		Says("unlike providers", "", sideBySide("b")),
	}, hazards)
	Check(t, []Case{
		Says("the last", "b a false", Up(a, b)),
		Says("not one that is depended on", "a b false", Up(a, b, keep.From("queue", "b"))),
		Says("if all are held", "b a true", Up(a.With(`"protect":true`), b, keep.From("queue", "b"))),
	}, func(h *history.History) []string {
		v := sharedIDs(h)[0]
		return []string{fmt.Sprint(v.Spare.Name(), " ", v.Kept().Name(), " ", v.SpareIsHeld)}
	})
}

func TestMovedProviders(t *testing.T) {
	in := func(region string, r Resource) Run { return Up(Provider("p", `"region":"`+region+`"`), r.Under("p")) }
	regional := Thing("a", ``).Out(`"arn":"arn:aws:sqs:west:1:a"`)
	as := func(role string) Run {
		p := Thing("pulumi:providers:aws::p", `"assumeRoles":"[{\"roleArn\":\"arn:aws:iam::`+role+`\"}]"`)
		return Up(p, Thing("a", ``).Out(`"arn":"arn:aws:sqs:west:111111111111:a"`).Under("p"))
	}
	global, pinned := Thing("a", ``).Out(`"arn":"arn:aws:iam::1:a"`), Thing("a", `"region":"west"`)
	Check(t, []Case{
		Says("left behind", "provider-moved [a] critical", in("west", regional), in("east", regional)),
		Says("two moves", "provider-moved [a] critical", in("west", regional), in("east", regional), in("north", regional)),
		Says("another place that the facts know", "provider-moved [a] critical",
			Up(Provider("p", `"accountId":"1"`), regional.Under("p")), Up(Provider("p", `"accountId":"2"`), regional.Under("p"))),
		Says("a role in another account", "provider-moved [a] critical", as("111111111111:role/a"), as("222222222222:role/a")),
		Says("a first role, in another account", "provider-moved [a] critical", as(""), as("222222222222:role/a")),
		Says("a first role, in the resources' own", "", as(""), as("111111111111:role/a")),
		Says("another role in the same", "", as("111111111111:role/a"), as("111111111111:role/b")),
		Says("set back", "", in("west", regional), in("east", regional), in("west", regional)),
		Says("a global resource", "", in("west", global), in("east", global)),
		Says("one with a region of its own", "", in("west", pinned), in("east", pinned)),
	}, hazards)
}

func TestTwoOwners(t *testing.T) {
	group := func(ports string) Resource { return Thing("Group::group", `"ingress":[`+ports+`]`) }
	own, rule := group(`{"port":22}`), Thing("GroupRule::rule", `"port":443`).From("group", "group")
	seen := func(later ...Run) []Run {
		return append([]Run{Up(own, rule), Refresh(group(`{"port":22},{"port":443}`), rule)}, later...)
	}
	const open, over = "two-owners [rule group] critical", "two-owners [rule group] info"
	Check(t, []Case{
		Says("both remain", open, seen(Up(own, rule))...),
		Says("the rule is found gone", open, seen(Up(own, rule), Refresh(own))...),
		Says("the program drops the rule", over, seen(Up(own))...),
		Says("or the list", over, seen(Up(Thing("Group::group", ``), rule))...),
		Says("or ignores it", over, seen(Up(own.With(`"ignoreChanges":["ingress"]`), rule))...),
	}, func(h *history.History) []string {
		return say(twoOwners(h, []relatives.Contest{{Owner: Named(h, "group"), Relative: Named(h, "rule"), Path: "ingress", Ordinal: 1, Listed: true}}))
	})
}
