package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query"
)

func (a *app) diffCommand() *cobra.Command {
	var f query.Filter
	cmd := &cobra.Command{
		Use:   "diff <A> [B]",
		Short: "What one version changed, or how two differ",
		Long: `What version A changed, or how B differs from A. Write stack:version for a
version of another stack; of two stacks, only the inputs are compared.`,
		Example: `  hist diff 7
  hist diff 2025-03-01 latest --resource my-bucket
  hist diff staging:latest prod:latest`,
		Args:              takes(1, 2),
		ValidArgsFunction: inOrder(a.completeVersions, a.completeVersions),
		RunE: func(cmd *cobra.Command, args []string) error {
			selected := a.stack
			fromStack, from := splitVersion(args[0])
			toStack, to := splitVersion(argument(args, 1))
			a.stack = cmp.Or(fromStack, selected)
			return answer(a, cmd, f, func(s subject) (d *query.Diff, err error) {
				if len(args) == 1 {
					return s.Diff("", from, f)
				}
				other := s.Stack()
				if name := cmp.Or(toStack, selected); name != "" {
					if other, err = s.catalog.find(name); err != nil {
						return nil, err
					}
				}
				if other.ID == s.Stack().ID {
					return s.Diff(from, to, f)
				}
				err = a.readStack(cmd.Context(), s.catalog, other, withNeighbours, func(second subject) error {
					d, err = s.DiffStacks(from, second.History, to, f)
					return err
				})
				return d, err
			}, (*render.Printer).Diff)
		},
	}
	a.queryFlags(cmd)
	a.resourceFlags(cmd, &f)
	cmd.Flags().StringVar(&f.Resource, "resource", "", "only this `resource`")
	cmd.Flags().BoolVar(&f.All, "all", false, "show every change, and more of long values")
	completeFlag(cmd, "resource", a.completeResources)
	return cmd
}

// splitVersion takes "stack:" off a version. The colon in a time of day is not that.
func splitVersion(text string) (stack, version string) {
	stack, version, found := strings.Cut(text, ":")
	if !found || query.IsVersion(text) {
		return "", text
	}
	return stack, version
}

func (a *app) exportCommand() *cobra.Command {
	var asCheckpoint bool
	cmd := &cobra.Command{
		Use:   "export <version>",
		Short: "A version, as pulumi stack export would have given it",
		Long: `A version, as pulumi stack export would have given it. Nothing is masked, and
secrets stay encrypted.

A valid old version is not thereby safe to import: Pulumi would lose track of
all that was made since. To mend a state, use hist repair.`,
		Example:           `  hist export 6 > before.json`,
		Args:              takes(1, 1),
		ValidArgsFunction: inOrder(a.completeVersions),
		RunE: func(cmd *cobra.Command, args []string) error {
			stack, version := splitVersion(args[0])
			a.stack = cmp.Or(stack, a.stack)
			return a.read(cmd.Context(), func(s subject) error {
				export := s.Export
				if asCheckpoint {
					export = s.Checkpoint
				}
				text, err := export(version)
				if err != nil {
					return err
				}
				if bytes.Contains(text, []byte(`"`+state.RedactedKey+`"`)) {
					a.warn("this version was read with its secrets in plain text, which hist does not keep; Pulumi will refuse to import it")
				}
				var indented bytes.Buffer
				if err := json.Indent(&indented, render.AppendInert(nil, text), "", "    "); err != nil {
					return errs.Errorf("the index holds a malformed state: %w", err).Hint("run hist check")
				}
				return a.write(append(indented.Bytes(), '\n'))
			})
		},
	}
	a.stackFlags(cmd)
	cmd.Flags().BoolVar(&asCheckpoint, "checkpoint", false, "as a backend's own file, which sst state edit takes")
	cmd.Flags().Bool("json", true, "accepted for scripts; the output is always Pulumi's JSON")
	return cmd
}
