// Command benchmark times whole hist processes on generated histories. Run it from the repository's
// root, on an idle machine:
//
//	go run ./internal/testing/benchmark -write
//
// It exits with 1 if a target is missed. README.md describes the histories and the flags.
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

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/testing/synthetic"
)

// bench is one run of the benchmark.
type bench struct {
	ctx context.Context
	// dir holds the histories and indexes.
	dir, hist   string
	runs        int
	keep, byCPU bool
	// machine says how the figures were taken, and out gets the table of the part that is running.
	machine string
	out     io.Writer
	missed  []string
	// large is made on first use, since two parts need it.
	large *synthetic.Backend
}

// part makes one table of a page.
type part struct {
	name, page string
	run        func(*bench) error
}

const usersPage, ownPage = "docs/speed.md", "internal/testing/benchmark/README.md"

var parts = []part{
	{"real", usersPage, (*bench).realBodies},
	{"other", ownPage, (*bench).otherRealBodies},
	{"real-growth", ownPage, (*bench).realGrowth},
	{"large", ownPage, (*bench).largeHistory},
	{"gzip", ownPage, (*bench).gzipped},
	{"remote", ownPage, (*bench).remote},
	{"growth", ownPage, (*bench).growth},
	{"unkind", ownPage, (*bench).unkindShapes},
	{"extreme", ownPage, (*bench).extremes},
	{"fleet", ownPage, (*bench).fleet},
}

func main() {
	var err error
	if len(os.Args) > 2 && os.Args[1] == stopwatchArgument {
		err = stopwatch(os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", errs.Text(err))
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{ctx: ctx}
	only := flag.String("only", "", "comma-separated `parts` to run: "+strings.Join(lists.Map(parts, func(p part) string { return p.name }), ", "))
	write := flag.Bool("write", false, "replace each table in "+usersPage+" or "+ownPage)
	flag.StringVar(&b.hist, "hist", "", "`binary` to time (default: one built from this repository)")
	flag.IntVar(&b.runs, "runs", 3, "how often each command is run")
	flag.StringVar(&b.dir, "keep", "", "`folder` in which to keep the histories and indexes; the real histories in it are used again")
	flag.BoolVar(&b.byCPU, "cpu", false, "count CPU seconds and not the clock's, for a machine that is busy")
	flag.Parse()
	chosen, err := choose(*only)
	switch {
	case err != nil:
		return err
	case b.runs < 1 || flag.NArg() > 0:
		return errs.Errorf("-runs must be positive, and there are no arguments").Hint("see -help")
	}
	if _, err := os.Stat(ownPage); *write && err != nil {
		return errs.Errorf("-write: %w", err).Hint("run the benchmark from the repository's root")
	}

	if err := b.makeFolder(); err != nil {
		return err
	}
	defer b.discard(b.dir)
	b.progress("working in %s", b.dir)
	if err := b.build(); err != nil {
		return err
	}
	b.describeMachine()
	for _, p := range chosen {
		var table bytes.Buffer
		b.out = io.MultiWriter(os.Stdout, &table)
		err := p.run(b)
		if err == nil && *write {
			err = replaceSection(p.page, table.String())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	if len(b.missed) > 0 {
		return errors.New("missed: " + strings.Join(b.missed, "; "))
	}
	return nil
}

func (b *bench) makeFolder() (err error) {
	if b.keep = b.dir != ""; !b.keep {
		b.dir, err = os.MkdirTemp("", "hist-benchmark-")
		return err
	}
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	return os.MkdirAll(b.dir, 0o755)
}

func choose(names string) ([]part, error) {
	if names == "" {
		return parts, nil
	}
	var chosen []part
	for name := range strings.SplitSeq(names, ",") {
		at := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if at < 0 {
			return nil, errs.Errorf("-only: there is no part %q", name).Hint("see -help")
		}
		chosen = append(chosen, parts[at])
	}
	return chosen, nil
}

// replaceSection puts a section in the place of the one with its heading, or at the end of a page.
func replaceSection(page, section string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	heading, _, _ := strings.Cut(section, "\n\n")
	before, old, _ := strings.Cut(string(text), heading+"\n")
	if next := strings.Index(old, "\n#"); next >= 0 {
		section += old[next:]
	}
	return os.WriteFile(page, []byte(before+section), 0o644)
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
		clock = "CPU seconds on a shared machine"
	}
	if b.runs == 1 {
		runs = "from one run"
	}
	b.machine = fmt.Sprintf("Times are %s, %s, on %d cores (%s, %s, %s, %s).", clock, runs, runtime.NumCPU(), processor, runtime.GOOS, runtime.Version(), peer)
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		b.progress("the load average is %s", bytes.Fields(load)[0])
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
	dir := filepath.Join(b.dir, name)
	if err := os.RemoveAll(filepath.Join(dir, ".pulumi")); err != nil { // an earlier run may have added versions
		return nil, err
	}
	return synthetic.Write(dir, shape)
}
