package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/errs"
)

// The values of --format.
const (
	plainFormat    = "plain"
	jsonFormat     = "json"
	markdownFormat = "markdown"
)

// outputFlags adds the flags that say how an answer is printed. Some commands have more formats.
func (a *app) outputFlags(cmd *cobra.Command, more ...string) {
	formats := append([]string{plainFormat, jsonFormat, markdownFormat}, more...)
	choice := strings.Join(formats[:len(formats)-1], ", ") + " or " + formats[len(formats)-1]
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
	cmd.Flags().StringVar(&a.format, "format", plainFormat, choice)
	a.revealFlag(cmd)
	completeFlag(cmd, "format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case !slices.Contains(formats, a.format):
			return errs.Errorf("--format: there is no format %q", a.format).Hint("give %s", choice)
		case a.json && a.format != plainFormat && a.format != jsonFormat:
			return errs.Errorf("--json and --format %s ask for different things", a.format).Hint("give one of them")
		}
		a.json = a.json || a.format == jsonFormat
		return nil
	}
}

func (a *app) revealFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.reveal, "reveal", false, "show likely credentials that are not marked as secrets")
}

// show prints a result as the flags ask: as JSON, or through draw.
func show[T any](a *app, about render.About, result T, draw func(*render.Printer)) error {
	if a.json {
		text, err := render.JSON(about, result, a.reveal)
		if err != nil {
			return err
		}
		return a.writeOrHold(text)
	}
	p := a.printer()
	draw(p)
	return a.writeOrHold([]byte(p.String()))
}

func (a *app) write(text []byte) error {
	if _, err := a.stdout.Write(text); err != nil {
		return fmt.Errorf("cannot write the answer: %w", err)
	}
	return nil
}

const (
	// defaultWidth is for a pipe or a file.
	defaultWidth = 120
	// No table fits in less than leastWidth, and more than mostWidth is a mistake in COLUMNS.
	leastWidth, mostWidth = 40, 1000
)

func (a *app) printer() *render.Printer {
	p := &render.Printer{Width: defaultWidth, Markdown: a.format == markdownFormat, Reveal: a.reveal}
	if fd, ok := terminal(a.stdout); ok {
		p.Color = !p.Markdown && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableColor(fd)
		if columns, _, err := term.GetSize(fd); err == nil && columns > 0 {
			p.Width = columns
		}
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 && !p.Markdown {
		p.Width = columns
	}
	p.Width = min(max(p.Width, leastWidth), mostWidth)
	return p
}

// terminal returns the descriptor of a stream that is a terminal.
func terminal[S comparable](stream S) (fd int, ok bool) {
	file, isFile := any(stream).(*os.File)
	if !isFile {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func isClosedPipe(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, errPipeClosing)
}
