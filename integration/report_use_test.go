package integration_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

const panelIsClosed = `document.getElementById("panel").hidden`

func TestReportBackUndoesEachChoice(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "failed-update"))
	b.open("")
	b.clickVersion("4")
	b.shows("#panel h4", "Version 4")
	b.clickVersion("9")
	b.shows("#panel h4", "Version 9")
	b.back()
	b.shows("#panel h4", "Version 4")

	// A walk with the keys is one step.
	b.press(kb.ArrowRight, kb.ArrowRight, kb.ArrowRight)
	b.shows("#panel h4", "Version 7")
	b.back()
	b.shows("#panel h4", "Version 4")

	b.open("")
	b.click(".cards > .finding summary")
	b.click(".finding[open] .show")
	b.shows("#panel h4", "Version")
	b.back()
	b.expect(panelIsClosed + ` && location.protocol === "file:"`)
}

func TestReportTakesADoubleClickAsOne(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "failed-update"))
	b.open("")
	x, y := b.locate(".axis .version", "4").middle()
	b.do(chromedp.MouseClickXY(x, y))
	b.shows("#panel h4", "Version 4")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.expect(`location.hash === "#version=4"`)
	b.shows("#panel h4", "Version 4")
}

func TestReportOpensAnAddressOrSaysWhyNot(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "surgery"))
	b.open("#resource=ingest-events")
	b.shows("#panel h4", "ingest-events")
	urn := b.text("#panel .urn")
	formerURN := strings.NewReplacer("preprod", "staging", "ingest-events", "events").Replace(urn)
	for fragment, want := range map[string]string{
		"#version=13+1":                          "Version 13+1",
		"#version=13%2B1":                        "Version 13+1",
		"#resource=" + urn:                       urn,
		"#resource=" + url.QueryEscape(urn):      urn,
		"#resource=" + formerURN:                 urn,
		"#resource=Queue::ingest-events":         urn,
		"#resource=ingest-events&version=v4":     "renamed in version 4",
		"#version=99":                            `no version "99". It covers 1 to 13+1.`,
		"#version=16+1":                          `no version "16+1"`,
		"#resource=nope":                         `no resource "nope"`,
		"#resource=constructor":                  `no resource "constructor"`,
		"#resource=ingest-events&version=latest": `no version "latest"`,
		"#show=gone":                             `no finding "gone"`,
		"#drift-0123456789":                      `no finding "drift-0123456789"`,
	} {
		b.open(fragment)
		b.shows("#panel", want)
	}
	b.open("#%")
	b.expect(panelIsClosed + ` && document.getElementById("unscripted").hidden`)
}

func TestReportOfNoVersionStillBlames(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "refresh-flap"), "--since", "2100-01-01")
	b.open("")
	b.clickName("warmer")
	b.shows("#panel", "covers no version", "memorySize", "Create the web tier")
	b.press(kb.ArrowRight, kb.End, kb.PageUp, kb.End)
	b.expect(panelIsClosed)
}

func TestReportOnAPhone(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "failed-update"))
	b.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.open("")
	b.expect(`innerWidth === 390 && document.documentElement.scrollWidth <= innerWidth`)

	// No name is cut, and no row, column or button is too small for a finger.
	b.expect(`[...document.querySelectorAll(".row:not(.axis) .name, .name b, .name .start")].every((e) => e.scrollWidth <= e.clientWidth)`)
	b.expect(`[...document.querySelectorAll(".row, button, summary, input")].filter((e) => e.checkVisibility())
		.every((e) => e.offsetHeight >= 36 && e.offsetWidth >= 36)`)
	fourth, _ := b.locate(".axis .version", "4").middle()
	if fifth, _ := b.locate(".axis .version", "5").middle(); fifth-fourth < 24 {
		t.Errorf("a column is %.1f pixels wide", fifth-fourth)
	}

	const name = "cpu-worker-computeEnvironment-us-west-2"
	b.do(chromedp.TapXY(b.locate(".name", name).middle()))
	b.shows("#panel h4", name)
	const aboveSheet = `%s.getBoundingClientRect().top >= 0 &&
		%[1]s.getBoundingClientRect().bottom <= document.getElementById("panel").getBoundingClientRect().top`
	for _, key := range []string{kb.ArrowDown, kb.PageDown, kb.PageDown, kb.ArrowUp} {
		b.press(key)
		b.expect(fmt.Sprintf(aboveSheet, `document.querySelector(".row.chosen")`))
	}
	b.do(chromedp.Focus(chromedp.CSS("nav button")))
	for range 8 {
		b.press(kb.Tab)
		b.expect(`document.activeElement.closest("#panel") || ` + fmt.Sprintf(aboveSheet, "document.activeElement"))
	}
}

func TestReportCommandsAreCopiedByKeyboard(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "unknown-provider-broken"))
	b.open("#version=7")
	b.shows("#panel .command", "hist diff 7")
	call(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	call(b, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	commands := strings.Split(b.text(".finding[open] .command code"), "\n")
	if len(commands) < 2 {
		t.Fatalf("the finding has the commands %q", commands)
	}
	b.do(chromedp.Focus(chromedp.CSS(".finding[open] summary")))
	for _, command := range append(commands, "hist diff 7 -s infra-regions/ssa-us-west-2") {
		b.tabTo(".copy")
		b.press("\r")
		b.expect(`document.activeElement.textContent === "Copied"`)
		if got := evaluate[string](b, "navigator.clipboard.readText()"); got != command {
			t.Errorf("copied %q, want %q", got, command)
		}
	}
}

func TestReportCommandsLackTheAuthorsIndex(t *testing.T) {
	p := indexed(t)
	index, path := filepath.Join(p.Dir, "private-index"), filepath.Join(p.Dir, "report.html")
	p.Hist("ingest", "--backend", testbackend.URL(testbackend.Recorded(t, "unknown-provider-broken")), "--index", index)
	p.Hist("report", "-o", path, "--index", index)
	if page, err := os.ReadFile(path); err != nil || strings.Contains(string(page), "private-index") {
		t.Errorf("the page names the index, or is not there: %v", err)
	}
	b := tabOn(t, path)
	b.open("#version=7")
	b.shows(".command", "hist repair", "hist diff 7 -s infra-regions/ssa-us-west-2")
	b.lacks(".command", "--index")
}

func TestReportPrintsEveryFindingOpen(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "refresh-flap"))
	b.open("")
	const allInView = `[...document.querySelectorAll(".finding dl")].every((e) => e.checkVisibility())`
	b.expect("!" + allInView)
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
	b.expect(allInView)
	b.lacks("button", "Copy")
}

func TestReportKeepsItsThemeOnReload(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "quiet"))
	b.open("")
	const scheme = `getComputedStyle(document.documentElement).colorScheme`
	b.click("#theme")
	b.do(chromedp.Reload())
	b.shows("#theme", "Light")
	b.expect(scheme + ` === "dark"`)
	b.click("#theme")
	b.do(chromedp.Reload())
	b.shows("#theme", "Dark")
	b.expect(scheme + ` === "light dark"`)
}
