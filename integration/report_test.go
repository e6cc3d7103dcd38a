package integration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

const rowCount = `document.querySelectorAll(".row:not(.axis)").length`

func TestReportByMouse(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "refresh-flap"))
	b.open("")
	b.shows("header", "web-tier/dev", "indexed")
	b.expect(`document.querySelectorAll("#picture .zigzag").length === 8 && document.querySelectorAll("#picture .drift").length === 4`)

	b.clickCell("jobs", "9")
	b.shows("#panel", "jobs", "version 9", "visibilityTimeoutSeconds", "read from the cloud")
	b.shows("#panel del", "30")
	b.shows("#panel ins", "120")
	b.click("#panel h4 a")
	b.shows("#panel", "::jobs", "Create the web tier", "hist blame jobs")
	b.back()
	b.shows("#panel ins", "120")
	b.click("#panel .run a")
	b.shows("#panel", "Version 9", "TargetGroup", "hist diff 9")
	b.click("#close")
	b.clickCell("vpc", "5")
	b.shows("#panel", "unchanged in version 5")

	b.click("#filter")
	b.press("launchtemplate API")
	b.shows("#count", "1 of 20")
	b.expect(rowCount + " === 1")
	b.click(".row:not(.axis) .name")
	b.shows("#panel", "LaunchTemplate::api", "Use the October AMI")
	b.click("#filter")
	b.press(" nothing")
	b.shows("#picture", "No resource fits")

	const background = `getComputedStyle(document.body).backgroundColor`
	light := evaluate[string](b, background)
	dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	call(b, emulation.SetEmulatedMedia, dark)
	b.expect(fmt.Sprintf("%s !== %q", background, light))
	b.click("#theme")
	b.expect(fmt.Sprintf("%s === %q", background, light))

	b.do(chromedp.EmulateViewport(360, 700))
	b.expect(`innerWidth === 360 && document.documentElement.scrollWidth <= innerWidth`)
}

func TestReportByKeyboard(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "unknown-provider"))
	b.open("")
	b.tabTo(".finding > summary")
	b.press("\r")
	b.tabTo(".show")
	b.press("\r")
	b.shows("#panel", "k8s-ssa-provider", "version 7", "35 resources")
	b.expect(`document.activeElement.id === "picture" && document.querySelectorAll(".lit .broken").length === 12`)

	b.press(kb.ArrowDown, kb.ArrowRight)
	b.shows("#panel", "ssa-apps", "changed in version 9", "option provider")
	b.press(kb.Home)
	b.shows("#panel", "Deploy the SSA services", "hist blame")

	folded := evaluate[int](b, rowCount)
	b.press(strings.Repeat(kb.ArrowDown, 11), "\r")
	b.expect(fmt.Sprintf("%s === %d", rowCount, folded+23))
	b.press(kb.PageUp, kb.End)
	b.shows("#panel", "Version 12", "Upgrade EKS to 1.30")

	const overflows = `document.getElementById("picture").scrollWidth > document.getElementById("picture").clientWidth`
	b.press("+")
	b.expect(overflows)
	b.press("-")
	b.expect("!(" + overflows + ")")
	b.press(kb.Escape)
	b.expect(`document.getElementById("panel").hidden`)

	b.pressSlash()
	b.press("audit", "\r", kb.End)
	b.shows("#panel", "audit", "changed in version 8")
	b.shows("#panel ins", "90")
}

func TestReportLinks(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "refresh-flap"))
	b.open("#resource=warmer&version=16")
	b.shows("#panel ins", "512")
	b.click("#panel .related")
	b.shows(".finding:target", "memorySize", "pulumi preview")

	// A finding that is folded away opens for a link from outside.
	id := evaluate[string](b, `document.querySelector(".folder:not([open]) .finding:last-child").id`)
	b.open("#" + id)
	b.shows("#"+id+" dl", "ignoreChanges")
	b.click("#" + id + " .show")
	b.expect(`document.querySelector(".row.chosen .zigzag") && document.querySelector(".row.chosen .cursor")`)
	b.do(chromedp.Focus(chromedp.CSS("#" + id + " .show")))
	b.press("\r")
	b.expect(`document.activeElement.id === "picture"`) // the same link works twice
}

func TestReportShowsFindingsWithoutScript(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "provider-cascade"))
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.do(chromedp.Navigate(b.url))
	b.click(".finding summary")
	b.shows(".finding[open]", "servicePrincipal.clientId", "sp-platform-2026", "provider aks-provider", "Deployment storefront")
	b.shows("#history", "needs JavaScript")
}

func TestReportOfNothing(t *testing.T) {
	s := testbackend.New(t, t.TempDir())
	s.Up()
	b := newTab(t, s.Dir, "--until", "2000-01-01")
	b.open("")
	b.shows("#picture", "No resource")
	b.click(".axis")
	b.press(kb.ArrowDown, kb.ArrowRight, kb.End, "\r", "+")
	b.expect(`document.getElementById("panel").hidden`)
}

func TestStateTextRunsNoScript(t *testing.T) {
	const markup = `</script></data></title><script>window.ran=1</script><img src=x onerror="window.ran=1">'"><svg onload=window.ran=1><!--`
	s := testbackend.New(t, t.TempDir())
	for i, kind := range []string{"update", "refresh", "update", "refresh", markup} {
		order := []string{markup, "b"}
		order[0], order[i%2] = order[i%2], order[0]
		s.Run(testbackend.Update{
			Kind: kind, Failed: i == 4, Message: markup, Config: testbackend.Props{"shop:" + markup: fmt.Sprint(markup, i)},
			Environment: map[string]string{"git.author": markup, "ci.build.url": "javascript:window.ran=1"},
		}, testbackend.Resource{
			Name: markup, Type: "test:index:" + markup, ID: fmt.Sprint(markup, i/2), Created: fmt.Sprint(i / 2),
			Inputs: testbackend.Props{markup: order, "note": fmt.Sprint(markup, i/2), "key": testbackend.PlainSecret(`"hunter2"`)},
		})
	}
	b := newTab(t, s.Dir, "--all")
	b.open("")
	b.do(chromedp.Evaluate[chromedp.Void](`document.querySelectorAll("details").forEach((d) => d.open = true)`))
	b.shows("#findings", markup)
	b.pressSlash()
	b.press("onerror", "\r")
	b.shows("#picture .name", markup)
	b.shows("#panel", markup, "[secret]")
	b.press(kb.End)
	b.shows("#panel ins", "onerror")
	b.click("#panel h4 a")
	b.shows("#panel .urn", markup)
	b.press(kb.PageUp, kb.End)
	b.shows("#panel", "Version 5", markup, "javascript:window.ran=1")
	b.expect(`window.ran === undefined && document.scripts.length === 1 && !document.querySelector("img, [onload], a:not([href^='#'])")`)
}
