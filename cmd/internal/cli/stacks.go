package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
)

func (a *app) stacksCommand() *cobra.Command {
	type listed struct {
		render.About
		Versions int    `json:"versions"`
		Latest   string `json:"latest"`
		File     string `json:"file"`
	}
	type result struct {
		Stacks []listed `json:"stacks"`
	}
	cmd := &cobra.Command{
		Use:               "stacks",
		Short:             "What is indexed",
		Example:           `  hist stacks`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.catalog(cmd.Context())
			if err != nil {
				return err
			}
			r := result{Stacks: []listed{}}
			for _, stack := range c.inBackend() {
				r.Stacks = append(r.Stacks, listed{render.AboutStack(stack), stack.Versions, stack.Latest, stack.Path})
			}
			err = show(a, render.About{}, r, func(p *render.Printer) { p.Stacks(c.inBackend()) })
			return cmp.Or(err, a.tellUnanswered(render.Coverage{Errors: c.unlisted()}))
		},
	}
	a.outputFlags(cmd)
	cmd.Flags().StringVar(&a.backend, "backend", "", "only the stacks of this backend `URL`")
	return cmd
}

func (a *app) forgetCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "forget <stack>",
		Short: "Remove a stack from the index, after asking",
		Long: `Remove a stack from the index, and its recorded runs from the index folder. The
backend and HIST_RUNS are not touched. If the backend has lost some of the
history, the index was its only copy.`,
		Example: `  hist forget shop/dev
  hist forget dev@1 --yes    # an earlier stack of this name`,
		Args:              takes(1, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" {
				return errs.Errorf("the stack's name is empty").Hint("hist stacks lists the names")
			}
			c, err := a.catalog(cmd.Context())
			if err != nil {
				return err
			}
			stack, err := c.find(args[0])
			if err != nil {
				return err
			}
			runs, err := ingest.RecordedRuns(cmd.Context(), c.Dir, stack, c.stacks)
			if err != nil {
				return err
			}
			what := words.Count(stack.Versions, "version")
			if len(runs) > 0 {
				what += " and " + words.Count(len(runs), "recorded run")
			}
			what = render.Clean(fmt.Sprintf("%s of %s in %s", what, stack, stack.Backend), false)
			if !yes {
				fmt.Fprintf(a.stderr, "Forget %s? This may be their only copy. [y/N] ", what)
				reply, _ := bufio.NewReader(a.stdin).ReadString('\n') // no reply is a no
				if _, typed := terminal(a.stdin); !typed {
					fmt.Fprintln(a.stderr)
				}
				reply = strings.ToLower(strings.TrimSpace(reply))
				if reply != "y" && reply != "yes" {
					return errs.Errorf("nothing was forgotten").Hint("answer y, or give --yes")
				}
			}
			// The runs go first: if that fails, the stack is still there to be forgotten again.
			for _, path := range runs {
				if err := os.Remove(path); err != nil {
					return fmt.Errorf("cannot forget %s: %w", stack, err)
				}
				_ = os.Remove(filepath.Dir(path)) // it goes with the last of them
			}
			if err := c.Forget(cmd.Context(), stack); err != nil {
				return err
			}
			return a.write([]byte("Forgot " + what + ".\n"))
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().StringVar(&a.backend, "backend", "", "backend `URL`, for a name that several backends have")
	return cmd
}
