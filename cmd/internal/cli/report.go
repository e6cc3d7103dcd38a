package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/report"
)

func (a *app) reportCommand() *cobra.Command {
	var o report.Options
	var path string
	var force bool
	cmd := &cobra.Command{
		Use:   "report -o FILE",
		Short: "Write the findings and a picture of the history as one HTML page",
		Example: `  hist report -o report.html
  hist report -o incident.html --since 2025-03-28 --until 2025-03-31`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if path == "" {
				return errors.New("the report needs a file to go to\ngive -o report.html, or -o - for stdout")
			}
			if err := checkOutsideBackend(path); err != nil && path != "-" {
				return err
			}
			if path != "-" && !force && holdsOtherThanReport(path) {
				return fmt.Errorf("-o: %s exists, and is not an earlier report\ngive another name, or --force to overwrite it", path)
			}
			var page []byte
			err := a.read(cmd.Context(), func(s subject) (err error) {
				o.Reveal, o.Selector = a.reveal, s.options.Selector
				page, err = report.Page(s.History, o)
				return err
			})
			if err != nil {
				return err
			}
			if path == "-" {
				return a.write(page)
			}
			if err := savePage(path, page); err != nil {
				return fmt.Errorf("cannot write %s: %w\ngive -o a file in a folder that you can write to, or - for stdout", path, err)
			}
			a.say(fmt.Sprintf("wrote %s (%d KB)", path, (len(page)+999)/1000))
			return nil
		},
	}
	a.stackFlags(cmd)
	a.filterFlags(cmd, &o.Filter, "add the findings and the cosmetic changes that are normally left out")
	a.revealFlag(cmd)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write, or - for stdout")
	cmd.Flags().BoolVar(&force, "force", false, "overwrite that file even if it is not an earlier report")
	return cmd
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
