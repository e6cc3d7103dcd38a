package integration_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestReportOverviewRanksStacksAndLetsShortOnesBe(t *testing.T) {
	p := indexed(t, testbackend.Recorded(t, "aws-web"), testbackend.Recorded(t, "k8s-drift"), testbackend.Recorded(t, "aws-calm"))
	p.Hist("report", "--all-stacks", "-o", "reports")
	b := tabOn(t, filepath.Join(p.Dir, "reports", "index.html"))
	b.do(chromedp.Navigate(b.url))
	b.shows("article:first-child h3", "storefront/dev", "3 critical")
	b.shows("article:nth-child(2) h3", "critical")
	if text := p.Hist("doctor", "--all-stacks", "--offline").Stdout; !strings.Contains(text, "attention.\n\nstorefront/dev  3 critical") {
		t.Errorf("doctor has another order:\n%s", text)
	}

	p.Hist("report", "--all-stacks", "-o", "reports", "--since", "11")
	b.do(chromedp.Navigate(b.url))
	b.shows(".quiet", "invoices/prod no version in this range")
	b.lacks("main", "error")
}

func TestReportPrintsEveryVersion(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "unknown-provider-broken"))
	b.open("")
	b.press("+")
	// This listener runs after the page's own, and sees what goes on paper.
	evaluate[bool](b, `addEventListener("beforeprint", () => {
		const axis = document.querySelector(".axis svg");
		window.printed = {width: Number(axis.getAttribute("width")), versions: axis.querySelectorAll(".version").length};
	}), true`)
	const a4Width, a4Height, margin, names = 8.27, 11.69, 0.4, 210
	call(b, page.PrintToPDF, page.PrintToPDFParams{PaperWidth: a4Width, PaperHeight: a4Height})
	b.expect(fmt.Sprintf(`printed.versions === 8 && %d + printed.width <= %f`, names, (a4Width-2*margin)*96))
	b.expect(`document.querySelector(".axis svg").getAttribute("width") > printed.width`)
}

func TestReportShowsWhereAProviderLeft(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "unknown-provider-broken"))
	b.open("")
	b.click(".finding[open] .show")
	b.shows("#panel", "provider with id bf933a4e", "left the state in version 7")
	b.lacks("#panel", "unchanged")
}

func TestReportIndentsTheStatementsThatChanged(t *testing.T) {
	policy := func(last string) testbackend.Props {
		var statements []string
		for i := range 8 {
			statements = append(statements, fmt.Sprintf(`{"Sid":"Quiet%d","Effect":"Allow","Action":"sqs:SendMessage","Resource":"queue-%[1]d"}`, i))
		}
		return testbackend.Props{"policy": `{"Statement":[` + strings.Join(statements, ",") + `,{"Sid":"Last","Effect":"Allow","Resource":"b","Action":` + last + `}]}`}
	}
	s := testbackend.New(t, t.TempDir())
	s.Up(testbackend.Resource{Name: "app", Inputs: testbackend.Props{"size": 1}})
	s.Up(testbackend.Resource{Name: "app", Inputs: policy(`"s3:GetObject"`)})
	s.Up(testbackend.Resource{Name: "app", Inputs: policy(`["s3:GetObject","s3:DeleteObject"]`)})
	b := newTab(t, s.Dir)
	b.open("#resource=app&version=2")
	b.shows("#panel .place", `statement "Quiet0" was added`, `statement "Last" was added`)
	b.lacks("#panel", `{"`)
	b.open("#resource=app&version=3")
	b.shows("#panel .place", `statement "Last" now allows s3:DeleteObject on b`)
	b.shows("#panel .statement ins", "s3:DeleteObject")
	b.shows("#panel .statement code", "s3:GetObject")
	b.lacks("#panel", "Quiet")
}

func TestReportComesBackToThePictureOnReload(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "aws-web"))
	const pictureAtTop = `document.querySelector(".axis svg") && Math.abs(document.getElementById("history").getBoundingClientRect().top) < 60`
	b.open("#history")
	b.expect(pictureAtTop)
	b.do(chromedp.Reload())
	b.expect(pictureAtTop)
}

func TestReportKeepsPropertiesReadableBesideThePanel(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "aws-web"))
	b.open("#version=11")
	b.shows("#panel h4", "Version 11")
	b.shows(".name i", "environment.variables.DEPLOYED_AT", "policy")
	b.expect(`[...document.querySelectorAll(".name i")].every((e) => {
		const own = e.getBoundingClientRect(), row = e.closest(".name").getBoundingClientRect();
		return own.right <= row.right && own.bottom <= row.bottom + 1;
	})`)
}

func TestReportListsTheRestOfAVersionsFindings(t *testing.T) {
	b := newTab(t, testbackend.Recorded(t, "aws-web"))
	b.open("#version=9")
	b.shows("#panel a.rest-of-findings", "more findings")
	b.click("#panel a.rest-of-findings")
	b.expect(`document.querySelectorAll("#panel .related .tag").length > 5 && !document.querySelector(".rest-of-findings")`)
	b.click("#panel .related:last-child")
	b.expect(`document.querySelector(".finding:target[open]")`)
}
