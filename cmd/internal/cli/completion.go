package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that is not defined
}

// inOrder completes each argument with its own function.
func inOrder(completers ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completers[len(args)](cmd, args, typed)
	}
}

// offer keeps the choices that start as typed. Shells expand what they are offered, so a name that
// one could act on is left out.
func offer(choices []string, typed string) ([]string, cobra.ShellCompDirective) {
	var offered []string
	for _, choice := range choices {
		name, about, _ := strings.Cut(choice, "\t")
		if strings.HasPrefix(name, typed) && render.Clean(name, false) == name && !strings.ContainsAny(name, "$`\\'!;&|<>(){}") {
			offered = append(offered, words.Join("\t", name, render.Clean(about, false)))
		}
	}
	return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// complete offers what a history has. A busy or missing index offers nothing.
func (a *app) complete(cmd *cobra.Command, typed string, list func(subject) ([]string, error)) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
	defer cancel()
	var choices []string
	if c, stack, err := a.fresh(ctx, true, ingest.Options{}); err == nil {
		_ = a.readStack(ctx, c, stack, isolated, func(s subject) (err error) {
			choices, err = list(s)
			return err
		})
	}
	return offer(choices, typed)
}

func (a *app) completeStacks(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c, err := a.catalog(cmd.Context()); err == nil {
		for _, stack := range c.inBackend() {
			names = append(names, stack.String())
		}
	}
	return offer(names, typed)
}

func (a *app) completeResources(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return a.complete(cmd, typed, func(s subject) ([]string, error) { return s.ResourceNames(), nil })
}

func (a *app) completePaths(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return a.complete(cmd, typed, func(s subject) ([]string, error) { return s.Paths(args[0]) })
}

func (a *app) completeVersions(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return a.complete(cmd, typed, func(s subject) ([]string, error) {
		log, err := s.Log(query.Filter{}, 0)
		if err != nil {
			return nil, err
		}
		choices := []string{"latest"}
		for _, v := range log.Versions {
			choices = append(choices, v.Version+"\t"+words.Join(": ", v.Operation(), words.Shorten(words.FirstLine(v.Message), 50)))
		}
		return choices, nil
	})
}
