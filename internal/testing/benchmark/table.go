package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	megabyte    = 1 << 20
	memoryLimit = 256 * megabyte
)

func (b *bench) table(title, caption string, columns ...string) {
	fmt.Fprintf(b.out, "\n## %s\n\n%s\n%s\n\n", title, caption, b.machine)
	b.row(columns...)
	fmt.Fprintln(b.out, "|---"+strings.Repeat("|--:", len(columns)-1)+"|")
}

func (b *bench) row(cells ...string) { fmt.Fprintln(b.out, "| "+strings.Join(cells, " | ")+" |") }

// judge returns a figure, marked and remembered if it misses its target.
func (b *bench) judge(what, figure string, met bool) string {
	if met {
		return figure
	}
	b.missed = append(b.missed, what+" "+figure)
	return "**" + figure + ", missed**"
}

func (b *bench) memory(what string, c cost) string { return b.memoryWithin(what, c, memoryLimit) }

func (b *bench) memoryWithin(what string, c cost, limit int64) string {
	if c.Peak == 0 {
		return "unknown"
	}
	return b.judge(what+": memory", size(c.Peak), c.Peak <= limit)
}

// atMost returns how many times as long one command took as another, and the target for that.
func (b *bench) atMost(what string, c, other cost, target float64, otherName string) (ratio, goal string) {
	return b.judge(what, times(c.over(other)), c.over(other) <= target), fmt.Sprintf("%g× %s", target, otherName)
}

func size(bytes int64) string {
	if bytes < 10*megabyte {
		return fmt.Sprintf("%.1f MiB", float64(bytes)/megabyte)
	}
	if bytes >= 1<<30 {
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	}
	return fmt.Sprintf("%.0f MiB", float64(bytes)/megabyte)
}

func (c cost) String() string {
	if c.Time < time.Second {
		return fmt.Sprintf("%d ms", c.Time.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.2f s", c.Time.Seconds())
}

// over returns how many times as long c took as other.
func (c cost) over(other cost) float64 { return c.Time.Seconds() / other.Time.Seconds() }

func times(ratio float64) string {
	if ratio < 20 {
		return fmt.Sprintf("%.1f×", ratio)
	}
	return fmt.Sprintf("%.0f×", ratio)
}
