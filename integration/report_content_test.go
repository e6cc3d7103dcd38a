package integration_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestReportBlameSaysWhoLastSetWhatARefreshRead(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "refresh-flap"))
	b.open("")
	b.clickName("warmer")
	b.shows("#panel", "read from the cloud", "memorySize 512")
	b.shows("#panel .last-set", "memorySize last set in", "v1 update", "3bb324a Tomas Okafor", "Create the web tier")
}

func TestReportListsTheOldCopiesThatLeft(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "unknown-provider-broken"))
	b.open("")
	b.clickVersion("7")
	b.shows("#panel", "4 old copies left the state")
	b.shows("#panel .event", "k8s-ssa-provider provider, id bf933a4e", "Namespace", "ServiceAccount", "ClusterRole")
	b.lacks("#panel", "No resource changed")
}

func TestReportExplainsItsShapesAndNeedsNoColour(t *testing.T) {
	legendHas := func(b tab, shape, words string) {
		b.expect(fmt.Sprintf(`document.querySelector("#picture path.%s")`, shape))
		b.shows("#legend span:has(path."+shape+")", words)
	}
	b := newTab(t, testbackend.Recorded(t, "refresh-flap"))
	b.open("")
	legendHas(b, "zigzag", "flapping")
	legendHas(b, "drift", "drift")

	b = newTab(t, testbackend.Recorded(t, "provider-cascade"))
	b.open("")
	legendHas(b, "origin", "where a cascade began")
	b.click(".finding summary")
	b.shows(".tree ins", "sp-platform-2026")
	for tag, sign := range map[string]string{"del": "−", "ins": "+"} {
		b.expect(fmt.Sprintf(`getComputedStyle(document.querySelector(".tree %s"), "::before").content.includes(%q)`, tag, sign))
	}
}

func TestReportShowsChangesInsideStrings(t *testing.T) {
	s := testbackend.New(t, t.TempDir())
	for _, v := range []string{"old", "new"} {
		s.Up(testbackend.Resource{Name: "app", Inputs: testbackend.Props{
			"policy": `{"Version":"unchanged","Statement":[{"Sid":"read","Principal":"` + v + `-principal"}]}`,
			"values": "name: unchanged\nimage:\n  tag: " + v + "-tag\n",
			"script": "#!/bin/sh\necho unchanged\nexec \"" + v + "-server\"\n",
		}})
	}
	b := newTab(t, s.Dir)
	for _, fragment := range []string{"#resource=app&version=2", "#resource=app"} {
		b.open(fragment)
		b.shows("#panel .place", "Statement[0].Principal", "image.tag", "line 3")
		b.shows("#panel del", "old-principal", "old-tag", `exec "old-server"`)
		b.shows("#panel ins", "new-principal", "new-tag", `exec "new-server"`)
		b.lacks("#panel .change", "unchanged")
	}
}

func TestReportFoldsBookkeeping(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "k8s-drift"))
	b.open("#resource=Deployment::api&version=4")
	b.shows("#panel", "spec.replicas", "of the provider's bookkeeping left out")
	b.lacks("#panel .change", "resourceVersion")
	b.click("#panel h4 a")
	b.shows("#panel", "outputs of the provider's bookkeeping left out")
	b.lacks("#panel .property", "managedFields")
}

func TestReportShowsHazards(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "aws-batch"))
	b.open("")
	id := evaluate[string](b, `document.querySelector(".finding[id^=hazard]").id`)
	b.shows("#"+id, "HAZARD", "6 resources stayed in us-east-2")
	b.shows("#legend", "hazard", "affected")
	b.click("#" + id + " .show")
	b.shows(".row.chosen .name", "east")
	b.shows("#panel .related", "stayed in us-east-2")
}

func TestReportOfAllStacksLinksBothWays(t *testing.T) {
	p := indexed(t, testbackend.Recorded(t, "quiet"), testbackend.Recorded(t, "unknown-provider-broken"))
	p.Hist("report", "--all-stacks", "-o", "reports")
	b := tabOn(t, filepath.Join(p.Dir, "reports", "index.html"))
	b.do(chromedp.EmulateViewport(390, 844), chromedp.Navigate(b.url))
	b.shows("#verdict", "1 of 2 stacks needs attention")
	b.expect(`document.documentElement.scrollWidth <= innerWidth`)
	b.follow("article li a")
	b.shows(".finding:target", "k8s-ssa-provider", "hist repair")
	b.follow("nav .up")
	b.follow(".quiet a")
	b.shows("h1", "notes-api/prod")
}
