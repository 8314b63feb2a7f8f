package main

import (
	"io"
	"os"
	"strings"
	"sync"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// progress is a bar on standard error. Other lines that the command prints there go above it.
type progress struct {
	bar    *progressbar.ProgressBar
	stderr io.Writer
}

// smoothly is a number of steps that count nothing, and so are shown only as a percentage.
const smoothly = 1<<20 + 1

// withProgress calls work with a function that shows the steps done, and a status. There is a bar only on a
// terminal, and only for several steps.
func withProgress(cmd *cobra.Command, what string, steps int, work func(show func(done int, status string)) error) error {
	stderr := cmd.ErrOrStderr()
	if f, ok := stderr.(*os.File); !ok || steps < 2 || !term.IsTerminal(int(f.Fd())) {
		return work(func(int, string) {})
	}
	options := []progressbar.Option{
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription(what),
		progressbar.OptionSetPredictTime(true), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	}
	if steps != smoothly {
		options = append(options, progressbar.OptionShowCount())
	}
	p := progress{stderr: stderr, bar: progressbar.NewOptions(steps, options...)}
	cmd.SetErr(p)
	defer cmd.SetErr(stderr)
	// A bar that cannot be drawn is no reason to stop.
	defer func() { _ = p.bar.Finish() }()
	return work(func(done int, status string) {
		p.bar.Describe(strings.TrimSpace(what + " " + status))
		_ = p.bar.Set(done)
	})
}

func (p progress) Write(line []byte) (int, error) {
	_ = p.bar.Clear()
	defer func() { _ = p.bar.RenderBlank() }()
	return p.stderr.Write(line)
}

// lockedWriter takes lines from several goroutines.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (l *lockedWriter) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.to.Write(line)
}
