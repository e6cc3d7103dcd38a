package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// deliver writes the mended state, if there is one, and prints the answer.
func (a *app) deliver(stack index.Stack, mended render.Mended, o repairOptions) error {
	if mended.State != nil {
		if stack.Tool == index.SST && len(strings.Fields(o.Output)) > 1 {
			return errs.Errorf("-o: sst state edit cannot be given %q, which has a space", o.Output).Hint("give another name")
		}
		if err := writeWhole(o.Output, mended.State, o.force); errors.Is(err, fs.ErrExist) {
			return errs.Errorf("-o: %s exists", o.Output).Hint("give another name, or --force to overwrite it")
		} else if err != nil {
			return fmt.Errorf("-o: cannot write %s: %w", o.Output, err)
		}
		mended.File = &o.Output
		if !o.force {
			forceOptions(mended.Repair, words.Command(o.Command...))
		}
	} else if _, err := os.Lstat(o.Output); err == nil {
		mended.Warnings = append(mended.Warnings, o.Output+" is left from before; do not import it")
	}
	for _, warning := range mended.Warnings {
		a.warn(warning)
	}
	if err := show(a, render.AboutStack(stack), mended, func(p *render.Printer) {
		p.All = o.all
		p.Repair(stack, mended)
	}); err != nil {
		return err
	}
	if mended.File == nil && len(mended.Choices) > 0 {
		return fmt.Errorf("%s was not written", o.Output)
	}
	return nil
}

// forceOptions lets the commands that repeat this one replace the file that it wrote.
func forceOptions(repair *query.Repair, command string) {
	force := func(steps []query.Step) {
		for i, step := range steps {
			if strings.HasPrefix(step.Command, command+" ") {
				steps[i].Command += " --force"
			}
		}
	}
	for _, edit := range repair.Edits {
		force(edit.Next)
	}
	for _, choice := range repair.Choices {
		force(choice.Next)
	}
}

// backupName returns a name beside the output that no file has, since an export overwrites without asking.
func backupName(output string) string {
	base := strings.TrimSuffix(output, ".json") + ".backup"
	backup := base + ".json"
	for n := 2; ; n++ {
		if _, err := os.Lstat(backup); err != nil {
			return backup
		}
		backup = fmt.Sprintf("%s-%d.json", base, n)
	}
}

// commandLine returns the command as it was given, less what only shapes its answer.
func commandLine(cmd *cobra.Command, args []string) []string {
	line := slices.Concat([]string{"hist", cmd.Name()}, args)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand
		}
		switch list, isList := flag.Value.(pflag.SliceValue); {
		case slices.Contains([]string{"json", "format", "reveal", "all"}, flag.Name):
		case flag.Name == "backend":
			line = append(line, name, redact.URL(flag.Value.String()))
		case isList:
			for _, value := range list.GetSlice() {
				line = append(line, name, value)
			}
		case flag.Value.Type() != "bool":
			line = append(line, name, flag.Value.String())
		case flag.Value.String() == "true":
			line = append(line, name)
		}
	})
	return line
}
