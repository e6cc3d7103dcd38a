package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/record"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/words"
)

func (a *app) recordCommand() *cobra.Command {
	var recorder ingest.Recorder
	var logs []string
	cmd := &cobra.Command{
		Use:   "record [flags] -- pulumi ARGS...",
		Short: "Run Pulumi, and keep what its engine says",
		Long: `Run a Pulumi command unchanged, and keep what checkpoints do not show: each
step with the provider's diff, what a refresh found, and errors. The run is one
small file without secrets, which a later ingest finds in HIST_RUNS or in the
index folder.

Exit status: the command's own. A failure to record is only a warning.`,
		Example: `  hist record -- pulumi up --refresh
  HIST_RUNS=s3://my-state/runs hist record -- pulumi preview
  hist record --events events.jsonl   # a log that Pulumi has written`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			defer recorder.Close()
			if len(logs) > 0 {
				if cmd.ArgsLenAtDash() >= 0 || slices.Contains(args, "--") {
					return errs.Errorf("--events and a command ask for different things").Hint("give one of them")
				}
				// What follows is more paths and flags, and no command.
				cmd.Flags().SetInterspersed(true)
				if err := cmd.Flags().Parse(args); err != nil {
					return cmd.FlagErrorFunc()(cmd, err)
				}
				return a.recordLogs(cmd.Context(), &recorder, append(logs, cmd.Flags().Args()...))
			}
			if len(args) == 0 {
				return errs.Errorf("there is no command to record").Hint("give one, as in: hist record -- pulumi up")
			}
			a.readingPipe.Lock()
			defer a.readingPipe.Unlock()
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			recorder.Index, _ = a.dir() // the recorder says so if it needs one and has none
			command := record.Command{Args: args, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr, Say: a.say}
			a.passedOn = command.Record(&recorder)
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&recorder.To, "to", "", "`folder` or bucket for the run (default: HIST_RUNS, else runs in the index folder)")
	cmd.Flags().StringArrayVar(&logs, "events", nil, "run nothing, and keep the runs of these `paths`: event logs, or folders of them")
	return cmd
}

func (a *app) recordLogs(ctx context.Context, recorder *ingest.Recorder, paths []string) error {
	logs, err := ingest.ReadEventLogs(ctx, paths)
	if err != nil {
		return fmt.Errorf("--events: %w", err)
	}
	for _, warning := range logs.Cut() {
		a.warn(warning)
	}
	recorder.Stack = record.SelectedStack(nil)
	recorder.Index, _ = a.dir() // the recorder says so if it needs one and has none
	saved, err := recorder.SaveLogs(ctx, logs)
	if err == nil {
		a.say("recorded " + words.Count(saved, "run"))
	}
	return err
}
