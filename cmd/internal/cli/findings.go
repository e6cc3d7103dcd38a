package cli

import (
	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// aboutResource finishes a command that takes an optional resource and every filter.
func aboutResource[T any](a *app, cmd *cobra.Command, all string,
	ask func(subject, query.Filter) (T, error), draw func(*render.Printer, T),
) *cobra.Command {
	var f query.Filter
	cmd.Args, cmd.ValidArgsFunction = takes(0, 1), inOrder(a.completeResources)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.Resource = argument(args, 0)
		return answer(a, cmd, f, func(s subject) (T, error) { return ask(s, f) }, draw)
	}
	a.queryFlags(cmd)
	a.filterFlags(cmd, &f, all)
	return cmd
}

func (a *app) refsCommand() *cobra.Command {
	type result struct {
		Refs []*query.Ref `json:"refs"`
	}
	return a.alsoAcross(a.fleetRefs, aboutResource(a, &cobra.Command{
		Use:     "refs [resource]",
		Aliases: []string{"broken"},
		Short:   "When a reference broke, and whether it has healed",
		Example: `  hist refs
  hist refs my-provider --all    # with every resource that names it`,
	}, "list every referrer", func(s subject, f query.Filter) (result, error) {
		refs, err := s.Refs(f)
		return result{refs}, err
	}, func(p *render.Printer, r result) { p.Refs(r.Refs) }))
}

func (a *app) flappingCommand() *cobra.Command {
	type result struct {
		Flapping []*query.Flap `json:"flapping"`
	}
	return a.alsoAcross(a.fleetFlapping, aboutResource(a, &cobra.Command{
		Use:   "flapping [resource]",
		Short: "Inputs that keep changing with nobody meaning them to",
		Example: `  hist flapping
  hist flapping --type LaunchTemplate --since 30d
  hist flapping --all-stacks    # as patterns, with provider versions`,
	}, "show harmless flaps too, and each one whole", func(s subject, f query.Filter) (result, error) {
		flaps, err := s.Flapping(f)
		return result{flaps}, err
	}, func(p *render.Printer, r result) { p.Flapping(r.Flapping) }))
}

func (a *app) driftCommand() *cobra.Command {
	return a.alsoAcross(a.fleetDrift, aboutResource(a, &cobra.Command{
		Use:   "drift [resource]",
		Short: "What refreshes found changed outside Pulumi, and what became of it",
		Example: `  hist drift
  hist drift my-queue --all    # and why other changes are not drift`,
	}, "also list what refreshes changed that is not drift", subject.Drift, (*render.Printer).Drift))
}

func (a *app) whyCommand() *cobra.Command {
	var at string
	cmd := aboutResource(a, &cobra.Command{
		Use:   "why [resource]",
		Short: "Replacements, as trees under their root cause",
		Example: `  hist why
  hist why my-database
  hist why --at 42`,
	}, "show every tree whole", func(s subject, f query.Filter) (*query.Replacements, error) {
		if at != "" {
			var err error
			if f.Since, f.Until, err = s.Span(at); err != nil {
				return nil, err
			}
		}
		return s.Why(f)
	}, func(p *render.Printer, found *query.Replacements) {
		if at != "" {
			p.Filter = words.Join(" ", p.Filter, words.Command("--at", at))
		}
		p.Why(found)
	})
	cmd.Flags().StringVar(&at, "at", "", "only the replacements of this `version` or commit")
	exclude(cmd, "at", "since", "until")
	completeFlag(cmd, "at", a.completeVersions)
	return cmd
}
