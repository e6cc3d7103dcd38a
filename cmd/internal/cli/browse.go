package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/query"
)

// logScreenful is how many versions a table shows unless told otherwise.
const logScreenful = 30

func (a *app) logCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "log [resource]",
		Short: "The updates, newest first; or one resource's life",
		Example: `  hist log
  hist log my-bucket
  hist log --since 2025-03-01 -n 0`,
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 0,
		fmt.Sprintf("at most this `number` of versions; 0 is all (default %d, and all in JSON)", logScreenful))
	return aboutResource(a, cmd, "show every version and every change", func(s subject, f query.Filter) (*query.Log, error) {
		if limit < 0 {
			return nil, errs.Errorf("--limit cannot be negative").Hint("give 0 for all versions")
		}
		if !cmd.Flags().Changed("limit") && !a.json && !f.All {
			limit = logScreenful
		}
		return s.Log(f, limit)
	}, (*render.Printer).Log)
}

var stepID = regexp.MustCompile(`^` + team.StepPrefix + `[0-9a-f]{7,}$`)

func (a *app) showCommand() *cobra.Command {
	var f query.Filter
	cmd := &cobra.Command{
		Use:   "show <thing>",
		Short: "Open a finding, a version, a commit or a resource",
		Long: `Open anything that hist has printed: a finding's id, a version, a commit or a
resource. The start of an id or a commit is enough, if only one starts so.`,
		Example: `  hist show drift-0ae0cef    # its evidence, and what to do
  hist show v11              # who ran it, and what it changed
  hist show 086c4de          # the updates that deployed this commit
  hist show my-bucket        # its findings, its history and its properties`,
		Args:              takes(1, 1),
		ValidArgsFunction: inOrder(a.completeResources),
		RunE: func(cmd *cobra.Command, args []string) error {
			thing := args[0]
			if stepID.MatchString(thing) {
				return errs.Errorf("%s is the id of a step in a preview, and the history does not hold previews", thing).
					Hint("run hist review again to see the step, or approve it with hist accept %s --reason TEXT", thing)
			}
			if stack, version := splitVersion(thing); query.IsVersion(version) {
				a.stack, thing = cmp.Or(stack, a.stack), version
			}
			return answer(a, cmd, f, func(s subject) (*query.Shown, error) { return s.Show(thing, f.All) }, (*render.Printer).Show)
		},
	}
	a.queryFlags(cmd)
	cmd.Flags().BoolVar(&f.All, "all", false, "show every change, and what is normally left out")
	return cmd
}

func (a *app) blameCommand() *cobra.Command {
	var f query.Filter
	var at string
	cmd := &cobra.Command{
		Use:   "blame <resource> [path]",
		Short: "The update that last changed each property; or one property's values",
		Long: `For each property of a resource, the update that last changed it. With a path,
every value that the path has had.

A resource is a URN, an earlier URN, a name, Type::name, a cloud id, or a unique
part of one. A path is written as in ignoreChanges, and may hold *.`,
		Example: `  hist blame my-function
  hist blame my-function environment.variables
  hist blame sg-0a1b2c3d --at 2025-03-31`,
		Args:              takes(1, 2),
		ValidArgsFunction: inOrder(a.completeResources, a.completePaths),
		RunE: func(cmd *cobra.Command, args []string) error {
			return answer(a, cmd, f, func(s subject) (blame *query.Blame, err error) {
				f.Resource = args[0]
				if at != "" {
					if f.Until, err = s.Version(at); err != nil {
						return nil, err
					}
				}
				return s.Blame(f, argument(args, 1))
			}, (*render.Printer).Blame)
		},
	}
	a.queryFlags(cmd)
	a.versionFlags(cmd, &f)
	cmd.Flags().StringVar(&at, "at", "", "as of this `version` or commit (default: the latest)")
	cmd.Flags().BoolVar(&f.All, "all", false, "also count changes of format only, such as the order of a set")
	exclude(cmd, "at", "until")
	completeFlag(cmd, "at", a.completeVersions)
	return cmd
}

func (a *app) searchCommand() *cobra.Command {
	type result struct {
		Matches []query.Match `json:"matches"`
	}
	var f query.Filter
	var ignoreCase bool
	search := func(s subject, text string, f query.Filter) ([]query.Match, error) {
		if ignoreCase {
			return s.SearchIgnoringCase(text, f)
		}
		return s.Search(text, f)
	}
	cmd := &cobra.Command{
		Use:   "search <text>",
		Short: "When and where a value appeared or left, like git log -S",
		Example: `  hist search 0.0.0.0/0
  hist search -i administratoraccess
  hist search ami-0abc --type Instance --all-stacks`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return answer(a, cmd, f, func(s subject) (result, error) {
				matches, err := search(s, args[0], f)
				return result{matches}, err
			}, func(p *render.Printer, r result) { p.Search(r.Matches, ignoreCase) })
		},
	}
	a.queryFlags(cmd)
	a.filterFlags(cmd, &f, "show every match")
	cmd.Flags().BoolVarP(&ignoreCase, "ignore-case", "i", false, "match upper and lower case alike")
	return a.alsoAcross(func(ctx context.Context, q fleetQuestion) error { return a.fleetSearch(ctx, q, search) }, cmd)
}

func (a *app) providersCommand() *cobra.Command {
	type result struct {
		Providers []query.Provider `json:"providers"`
	}
	return a.alsoAcross(a.fleetProviders, aboutResource(a, &cobra.Command{
		Use:   "providers [provider]",
		Short: "Each provider instance: life span, config changes, users, successor",
		Example: `  hist providers
  hist providers --provider kubernetes
  hist providers --all-stacks    # which stacks are on which plugin version`,
	}, "show more of long values", func(s subject, f query.Filter) (result, error) {
		providers, err := s.Providers(f)
		return result{providers}, err
	}, func(p *render.Printer, r result) { p.Providers(r.Providers) }))
}
