package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stackhist/hist/internal/testing/synthetic"
)

func (b *bench) extremes() error {
	b.table("Extremes", "A huge property is both an input and an output, and is edited in four versions of five. "+
		"A state with 40 MB of it has no target for memory.", "History and command", "Time", "Peak memory", "Result", "Target")
	return errors.Join(
		b.hugeProperty("20 MB on one line", synthetic.HugeBlob, 20_000_000, 1, "diff", "1", "latest"),
		b.hugeProperty("20 MB of lines", synthetic.HugeText, 20_000_000, 1, "diff", "1", "latest"),
		b.hugeProperty("20 MB of JSON", synthetic.HugeProperty, 20_000_000, 1, "diff", "1", "latest"),
		b.hugeProperty("5 MB on one line", synthetic.HugeBlob, 5_000_000, 5, "report", "-o", b.page()),
		b.churn(),
	)
}

func (b *bench) page() string { return filepath.Join(b.dir, "report.html") }

// hugeProperty times a command against the ingest.
func (b *bench) hugeProperty(name string, twist synthetic.Twist, bytes int, target float64, args ...string) error {
	backend, err := b.generate(fmt.Sprint("huge-", twist, "-", bytes), synthetic.Shape{Twist: twist, Resources: 50, Versions: 5, Size: bytes})
	if err != nil {
		return err
	}
	defer b.discard(backend.Dir)
	t := folder(backend.Dir)
	ingest, ingestErr := b.firstIngest(t)
	c, err := b.time(t, args...)
	if err := errors.Join(ingestErr, err); err != nil {
		return err
	}
	what := name + ": `" + args[0] + "`"
	ratio, goal := b.atMost(what, c, ingest, target, "its ingest of "+ingest.String())
	b.row(what, c.String(), size(c.Peak), ratio, goal)
	return nil
}

func (b *bench) churn() error {
	const name, largestPage = "500 resources replaced in each of 300 versions", 10_000_000
	backend, err := b.generate("churn", synthetic.Shape{Twist: synthetic.Churn, Resources: 500, Versions: 300})
	if err != nil {
		return err
	}
	defer b.discard(backend.Dir)
	t := folder(backend.Dir)
	ingest, ingestErr := b.firstIngest(t)
	doctor, doctorErr := b.time(t, "doctor", "--offline")
	report, reportErr := b.time(t, "report", "-o", b.page())
	page, pageErr := os.Stat(b.page())
	if err := errors.Join(ingestErr, doctorErr, reportErr, pageErr); err != nil {
		return err
	}
	b.row(name+": `ingest`", ingest.String(), b.memory("churn: ingest", ingest), "", "")
	b.row("the same: `doctor --offline`", doctor.String(), b.memory("churn: doctor", doctor), "", "")
	b.row("the same: `report`", report.String(), b.memory("churn: report", report),
		b.judge("churn: page", size(page.Size()), page.Size() < largestPage), "a page under 10 MB")
	return nil
}
