package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query"
)

// The formats that draw a graph.
const (
	mermaidFormat = "mermaid"
	dotFormat     = "dot"
)

func (a *app) depsCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "deps [stack]",
		Short: "Which stacks read which outputs, and which reads are stale",
		Long: `Which stacks read which outputs through a StackReference. A read is stale if
the value has changed since the reader's last update.

With a stack, it shows what that stack reads and who reads it. Only indexed
stacks are known as readers: hist ingest --all-stacks adds the rest.`,
		Example: `  hist deps
  hist deps network/prod
  hist deps --format mermaid`,
		Args:              takes(0, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.stackArgument(args); err != nil {
				return err
			}
			return a.deps(cmd.Context(), all)
		},
	}
	a.stackFlags(cmd)
	a.outputFlags(cmd, mermaidFormat, dotFormat)
	cmd.Flags().BoolVar(&all, "all", false, "name every resource that holds an output")
	return cmd
}

func (a *app) deps(ctx context.Context, all bool) error {
	replies, coverage, err := askAll(ctx, a, func(s subject) (query.Links, error) { return s.Links(), nil })
	if err != nil {
		return err
	}
	edges := query.Edges(lists.Map(replies, func(r reply[query.Links]) query.Links { return r.answer }))
	if a.stack != "" {
		if edges, err = a.edgesOfStack(ctx, edges); err != nil {
			return err
		}
	}
	switch a.format {
	case mermaidFormat:
		return cmp.Or(a.write(render.Mermaid(edges)), a.tellUnanswered(coverage))
	case dotFormat:
		return cmp.Or(a.write(render.DOT(edges)), a.tellUnanswered(coverage))
	}
	result := struct {
		render.Coverage
		Edges []query.Edge `json:"edges"`
	}{coverage, edges}
	return showAll(a, coverage, query.Filter{Resource: a.stack, All: all}, result, func(p *render.Printer) { p.Deps(edges) })
}

func (a *app) edgesOfStack(ctx context.Context, edges []query.Edge) ([]query.Edge, error) {
	c, err := a.catalog(ctx)
	if err != nil {
		return nil, err
	}
	stack, err := c.find(a.stack)
	return slices.DeleteFunc(edges, func(e query.Edge) bool { return e.From != stack.String() && e.To != stack.String() }), err
}
