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
	mended.Steps = []query.Step{}
	if mended.State != nil {
		if stack.Tool == index.SST && len(strings.Fields(o.output)) > 1 {
			return errs.Errorf("-o: sst state edit cannot be given %q, which has a space", o.output).Hint("give another name")
		}
		if err := writeWhole(o.output, mended.State, o.force); errors.Is(err, fs.ErrExist) {
			return errs.Errorf("-o: %s exists", o.output).Hint("give another name, or --force to overwrite it")
		} else if err != nil {
			return fmt.Errorf("-o: cannot write %s: %w", o.output, err)
		}
		mended.File, mended.Steps = &o.output, o.importSteps(stack, len(mended.Expect) > 0)
		if !o.force {
			forceOptions(mended.Repair, words.Command(o.request.Command...))
		}
	} else if _, err := os.Lstat(o.output); err == nil {
		mended.Warnings = append(mended.Warnings, o.output+" is left from before; do not import it")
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
		return fmt.Errorf("%s was not written", o.output)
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

func (o repairOptions) importSteps(stack index.Stack, expectsChanges bool) []query.Step {
	file, pulumi := o.output, func(arguments ...string) string { return o.wording.Pulumi(stack, arguments...) }
	base := strings.TrimSuffix(file, ".json") + ".backup"
	backup := base + ".json"
	for n := 2; ; n++ { // an export overwrites without asking
		if _, err := os.Lstat(backup); err != nil {
			break
		}
		backup = fmt.Sprintf("%s-%d.json", base, n)
	}
	check := "Check that Pulumi plans no change."
	if expectsChanges {
		check = "Read the preview before any update; it may show what follows."
	}
	save := pulumi("stack", "export", "--file", backup)
	if stack.Tool == index.SST { // it cannot take back what its own export prints
		save = o.wording.Command("export", "latest", "--checkpoint") + " > " + words.Command(backup)
	}
	return []query.Step{
		{Text: "Back up the state.", Command: save},
		{Text: "Import the mended one.", Command: pulumi("stack", "import", "--file", file)},
		{Text: check, Command: pulumi("preview", "--expect-no-changes")},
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
