package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/cmd/internal/report"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

type reportOptions struct {
	filter           query.Filter
	path             string
	force, allStacks bool
}

func (a *app) reportCommand() *cobra.Command {
	var o reportOptions
	cmd := &cobra.Command{
		Use:   "report -o FILE",
		Short: "Write the findings and a picture of the history as one HTML page",
		Example: `  hist report -o report.html
  hist report -o incident.html --since 2025-03-28 --until 2025-03-31
  hist report --all-stacks -o reports`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.forOthers = true
			if o.allStacks {
				o.filter.Loose = true
				return a.reportAll(cmd.Context(), o)
			}
			return a.report(cmd.Context(), o)
		},
	}
	a.stackFlags(cmd)
	a.filterFlags(cmd, &o.filter, "add the findings and the changes of format that are normally left out")
	a.revealFlag(cmd)
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "the `file` to write, or - for stdout; with --all-stacks, a folder")
	cmd.Flags().BoolVar(&o.force, "force", false, "overwrite that file even if it is not an earlier report")
	cmd.Flags().BoolVar(&o.allStacks, "all-stacks", false, "an overview, and a page for every stack of the index or of --backend")
	return cmd
}

func (a *app) report(ctx context.Context, o reportOptions) error {
	if o.path == "" {
		return errs.Errorf("the report needs a file to go to").Hint("give -o report.html, or -o - for stdout")
	}
	if o.path != "-" {
		if err := o.checkTarget(o.path); err != nil {
			return err
		}
	}
	var page []byte
	err := a.read(ctx, func(s subject) (err error) {
		page, _, err = report.Page(s.History, report.Options{Filter: o.filter, Reveal: a.reveal, Selector: s.options.Selector})
		return err
	})
	if err != nil {
		return err
	}
	if o.path == "-" {
		return a.write(page)
	}
	if err := savePage(o.path, page); err != nil {
		return errs.Errorf("cannot write %s: %w", o.path, err).
			Hint("give -o a file in a folder that you can write to, or - for stdout")
	}
	a.say(fmt.Sprintf("wrote %s (%d KB)", o.path, (len(page)+999)/1000))
	return nil
}

// reportAll writes each stack's page as soon as it is made, and last the overview.
func (a *app) reportAll(ctx context.Context, o reportOptions) error {
	if a.stack != "" {
		return errAllAndOne
	}
	if o.path == "" || o.path == "-" {
		return errs.Errorf("the reports of all stacks need a folder to go to").Hint("give -o reports")
	}
	overviewPath := filepath.Join(o.path, report.OverviewFile)
	if err := cmp.Or(checkFolder(o.path), o.checkTarget(overviewPath)); err != nil {
		return err
	}
	replies, coverage, err := askAll(ctx, a, func(s subject) (layout.Standing, error) {
		page, standing, err := report.Page(s.History, report.Options{Filter: o.filter, Reveal: a.reveal, Selector: s.options.Selector, InFleet: true})
		if err != nil {
			return standing, err
		}
		return standing, o.saveInFolder(report.FileOf(s.Stack()), page)
	})
	if err != nil {
		return err
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	standings := lists.Map(replies, func(r reply[layout.Standing]) layout.Standing { return r.answer })
	for _, failure := range coverage.Errors {
		standings = append(standings, layout.Unread(failure.Stack, strings.ReplaceAll(failure.Error, c.Path+string(filepath.Separator), "")))
	}
	overview, err := report.Overview(standings, report.Options{Filter: o.filter, Reveal: a.reveal})
	if err != nil {
		return err
	}
	if err := o.saveInFolder(report.OverviewFile, overview); err != nil {
		return err
	}
	a.say("wrote " + overviewPath + ", and beside it the " + words.Choose(len(replies), "report", "reports") + " of " + words.Count(len(replies), "stack"))
	return a.tellUnanswered(coverage)
}

func checkFolder(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return errs.Errorf("-o: %s is a file, and --all-stacks writes a folder", path).Hint("give another name")
	}
	return checkOutsideBackend(path)
}

func (o reportOptions) saveInFolder(name string, page []byte) error {
	path := filepath.Join(o.path, name)
	if err := o.checkTarget(path); err != nil {
		return err
	}
	err := withoutPath(os.Mkdir(o.path, 0o700))
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = savePage(path, page)
	}
	if err != nil {
		return errs.Errorf("cannot write %s: %w", path, err).Hint("give -o a folder that you can write to")
	}
	return nil
}

// checkTarget refuses a file that a page must not replace.
func (o reportOptions) checkTarget(path string) error {
	if err := checkOutsideBackend(path); err != nil {
		return err
	}
	if !o.force && holdsOtherThanReport(path) {
		return errs.Errorf("-o: %s exists, and is not an earlier report", path).
			Hint("give another name, or --force to overwrite it")
	}
	return nil
}

// holdsOtherThanReport reports whether replacing a file would lose what hist cannot write again.
func holdsOtherThanReport(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10)) // what cannot be read is no report
	return !report.IsPage(start)
}
