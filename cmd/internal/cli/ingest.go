package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/ingest"
	"github.com/stackhist/hist/internal/words"
)

// ingestFlags adds the flags of every command that ingests.
func ingestFlags(cmd *cobra.Command, options *ingest.Options) {
	cmd.Flags().BoolVar(&options.Decrypt, "decrypt", false, "compare secrets with their key; no plaintext is stored or shown")
	cmd.Flags().IntVar(&options.Last, "last", 0, "fetch only this `number` of the newest versions")
}

func (a *app) ingestCommand() *cobra.Command {
	var options ingest.Options
	cmd := &cobra.Command{
		Use:   "ingest [stack]",
		Short: "Bring the index up to date",
		Example: `  hist ingest
  hist ingest shop/prod --backend s3://my-state`,
		Args:              takes(0, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.stackArgument(args); err != nil {
				return err
			}
			backend, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			defer backend.Close()
			result, err := a.catchUp(cmd.Context(), backend, options)
			if err != nil {
				return err
			}
			summary := struct {
				Added int `json:"added"`
			}{result.Added}
			return show(a, render.AboutStack(result.Stack), summary, func(p *render.Printer) {
				p.Line(render.Plain, fmt.Sprintf("%s: %s, %d new", result.Stack, words.Count(result.Stack.Versions, "version"), result.Added))
			})
		},
	}
	a.queryFlags(cmd)
	ingestFlags(cmd, &options)
	return cmd
}
