// Command benchmark times whole hist processes on made-up histories, and prints the figures of
// docs/speed.md. Run it from the repository's root:
//
//	go run ./internal/testing/benchmark
//
// It exits with 1 if a target is missed.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/testing/synthetic"
)

// bench is one run of the benchmark.
type bench struct {
	ctx context.Context
	// dir holds the histories and indexes.
	dir, hist   string
	runs        int
	keep, byCPU bool
	out         io.Writer
	missed      []string
	// large is made on first use, since two parts need it.
	large *synthetic.Backend
}

type part struct {
	name string
	run  func(*bench) error
}

var parts = []part{
	{"large", (*bench).largeHistory},
	{"real", (*bench).realBodies},
	{"gzip", (*bench).gzipped},
	{"remote", (*bench).remote},
	{"growth", (*bench).growth},
	{"unkind", (*bench).unkindShapes},
	{"extreme", (*bench).extremes},
	{"fleet", (*bench).fleet},
}

func main() {
	var err error
	if len(os.Args) > 2 && os.Args[1] == stopwatchArgument {
		err = stopwatch(os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var figures bytes.Buffer
	b := &bench{ctx: ctx, out: io.MultiWriter(os.Stdout, &figures)}
	only := flag.String("only", "", "comma-separated `parts` to run: large, real, gzip, remote, growth, unkind, extreme, fleet")
	page := flag.String("page", "", "Markdown `file` whose last section, Figures, is replaced by the output")
	flag.StringVar(&b.hist, "hist", "", "`binary` to time (default: one built from this repository)")
	flag.IntVar(&b.runs, "runs", 3, "how often each command is run")
	flag.BoolVar(&b.keep, "keep", false, "keep the histories and indexes, for profiling")
	flag.BoolVar(&b.byCPU, "cpu", false, "count CPU seconds and not the clock's, for a machine that is busy")
	flag.Parse()
	chosen, err := choose(*only)
	switch {
	case err != nil:
		return err
	case b.runs < 1 || flag.NArg() > 0:
		return errors.New("-runs must be positive, and there are no arguments\nsee -help")
	case *only != "" && *page != "":
		return errors.New("-page needs every part\nleave out -only")
	}
	var introduction []byte
	if *page != "" {
		if introduction, err = readIntroduction(*page); err != nil {
			return err
		}
	}

	if b.dir, err = os.MkdirTemp("", "hist-benchmark-"); err != nil {
		return err
	}
	defer b.discard(b.dir)
	b.progress("working in %s", b.dir)
	if err := b.build(); err != nil {
		return err
	}
	b.describeMachine()
	for _, p := range chosen {
		if err := p.run(b); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	if *page != "" {
		if err := os.WriteFile(*page, append(introduction, figures.Bytes()...), 0o644); err != nil {
			return err
		}
	}
	if len(b.missed) > 0 {
		return errors.New("missed: " + strings.Join(b.missed, "; "))
	}
	return nil
}

func choose(names string) ([]part, error) {
	if names == "" {
		return parts, nil
	}
	var chosen []part
	for name := range strings.SplitSeq(names, ",") {
		at := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if at < 0 {
			return nil, fmt.Errorf("-only: there is no part %q\nsee -help", name)
		}
		chosen = append(chosen, parts[at])
	}
	return chosen, nil
}

// readIntroduction returns a page up to the start of its figures.
func readIntroduction(page string) ([]byte, error) {
	const heading = "\n## Figures\n"
	text, err := os.ReadFile(page)
	if err != nil {
		return nil, err
	}
	before, _, found := bytes.Cut(text, []byte(heading))
	if !found {
		return nil, fmt.Errorf("%s has no section named Figures\ngive docs/speed.md", page)
	}
	return append(before, heading+"\n"...), nil
}

func (b *bench) build() error {
	if b.hist != "" {
		return nil
	}
	b.hist = filepath.Join(b.dir, "hist.exe") // Windows needs the suffix, and no other system minds it
	build := exec.CommandContext(b.ctx, "go", "build", "-o", b.hist, "github.com/stackhist/hist/cmd/hist")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build hist: %w\n%s", err, output)
	}
	return nil
}

func (b *bench) describeMachine() {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		processor = string(match[1])
	}
	peer := "no DuckDB"
	if output, err := exec.CommandContext(b.ctx, "duckdb", "--version").Output(); err == nil {
		version, _, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
		peer = "DuckDB " + version
	}
	clock, runs := "by the clock", fmt.Sprintf("medians of %d runs", b.runs)
	if b.byCPU {
		clock = "CPU seconds"
	}
	if b.runs == 1 {
		runs = "of one run"
	}
	fmt.Fprintf(b.out, "%d cores (%s), %s, %s, %s. Times are %s, %s.\n", runtime.NumCPU(), processor, runtime.GOOS, runtime.Version(), peer, clock, runs)
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		fmt.Fprintf(b.out, "The load average was %s at the start.\n", bytes.Fields(load)[0])
	}
}

func (b *bench) progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "... "+format+"\n", args...)
}

func (b *bench) discard(dir string) {
	if !b.keep {
		_ = os.RemoveAll(dir) // what stays is in the system's temporary folder
	}
}

// generate writes a history into a folder of its own.
func (b *bench) generate(name string, shape synthetic.Shape) (*synthetic.Backend, error) {
	b.progress("writing %s, %d resources by %d versions", name, shape.Resources, shape.Versions)
	defer flushDisk()
	return synthetic.Write(filepath.Join(b.dir, name), shape)
}
