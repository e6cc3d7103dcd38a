package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackhist/hist/cmd/internal/record"
	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/query"
)

// previewLabel stands for the command in a review. Its arguments are left out, since --config may hold a secret.
const previewLabel = "pulumi preview"

// gatherPreviews runs the preview that review's arguments ask for, or else reads their files. dash is
// the number of arguments before "--", or -1.
func (a *app) gatherPreviews(ctx context.Context, args []string, dash int) ([]*preview, error) {
	if _, isTerminal := terminal(a.stdin); isTerminal && len(args) == 0 {
		a.say("running pulumi preview --refresh; to paste a preview instead, run hist review -")
		return a.runPreview(ctx, []string{"pulumi", "preview", "--refresh"})
	}
	command := args[max(dash, 0):]
	switch {
	case !isCommand(command, dash >= 0):
		return a.readPreviews(ctx, args), nil
	case dash > 0:
		return nil, errs.Errorf("files and a command ask for different things").Hint("give one of them")
	case !record.IsPreview(command):
		return nil, errs.Errorf("hist review runs no other command than pulumi preview").
			Hint("write it as: hist review -- pulumi preview [ARGS]\nput a wrapper before hist, and pipe in the preview of another tool")
	}
	return a.runPreview(ctx, command)
}

// isCommand tells a command line from a list of files, which may also follow "--".
func isCommand(args []string, afterDashes bool) bool {
	isNoFile := func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir()
	}
	if len(args) > 0 && isProgram(args[0]) {
		return true
	}
	if !slices.ContainsFunc(args, isNoFile) {
		return false
	}
	_, notProgram := exec.LookPath(args[0])
	// A program that is not installed is told from a missing file by its bare name, and by having arguments.
	looksLikeOne := afterDashes && len(args) > 1 && args[0] != "-" && (!strings.ContainsAny(args[0], `./\`) || args[1] == "preview")
	return slices.ContainsFunc(args, record.IsPulumi) || (notProgram == nil || looksLikeOne) && isNoFile(args[0])
}

// isProgram reports whether a file is a script or a binary. Its mode does not tell, since some file
// systems make every file executable.
func isProgram(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var head [4]byte
	n, _ := file.Read(head[:])
	starts := func(magic string) bool { return strings.HasPrefix(string(head[:n]), magic) }
	return starts("#!") || starts("\x7fELF") || starts("\xcf\xfa\xed\xfe") ||
		slices.Contains([]string{".sh", ".ps1", ".bat", ".cmd", ".exe"}, filepath.Ext(path))
}

func (a *app) runPreview(ctx context.Context, command []string) ([]*preview, error) {
	a.folder = record.WorkingFolder(command)
	if _, err := a.team(); err != nil { // a preview may take minutes
		return nil, err
	}
	command, err := a.agreeOnStack(command)
	if err != nil {
		return nil, err
	}
	a.readingPipe.Lock()
	outcome, err := record.Command{Args: command, AddLogFlag: true, Stdin: a.stdin, Stdout: a.stderr, Stderr: a.stderr}.Run()
	a.readingPipe.Unlock()
	switch {
	case err != nil:
		return nil, errs.Errorf("cannot run Pulumi: %w", err).Hint("install it, or give hist review a file with a preview")
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case outcome.LogErr != nil:
		return nil, fmt.Errorf("cannot read the preview's events: %w", outcome.LogErr)
	}
	p := &preview{Preview: render.Preview{File: previewLabel}}
	// Pulumi can fail after a whole log, as when it cannot save the plan.
	if outcome.Status != 0 {
		p.note(fmt.Errorf("the preview failed with status %d, and Pulumi's own output says why", outcome.Status))
	}
	message, err := query.ReadMessage(bytes.NewReader(outcome.Log))
	if err == nil && len(message.Runs()) > 1 {
		err = errors.New("its event log holds more than one run")
	}
	if p.note(err); err == nil {
		if p.note(message.WholePreview()); message.HasPreview() {
			p.message = message
		}
	}
	return []*preview{p}, nil
}

// agreeOnStack makes hist and Pulumi work on one stack. The events alone do not tell its organisation.
func (a *app) agreeOnStack(command []string) ([]string, error) {
	// hist also takes project/stack, which Pulumi would read as org/stack.
	own := a.stack
	if strings.Count(own, "/") == 1 {
		own = strings.TrimPrefix(own, ingest.Here(a.folder).Project+"/")
	}
	switch named := record.NamedStack(command); {
	case named == "" && own != "":
		return slices.Concat(command, []string{"--stack", own}), nil
	case own != "" && own != named:
		return nil, errs.Errorf("hist is given the stack %s, and Pulumi %s", a.stack, named).Hint("name it once")
	case own == "":
		a.stack = named
	}
	return command, nil
}
