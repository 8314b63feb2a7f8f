// Command latticebench runs sparse 3D convolutional networks on point clouds,
// and times them. See docs/cli.md, or run it with --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/store/s3"
)

// Exit statuses.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second signal ends the process at once
		time.Sleep(patience)
		printError(os.Stderr, failed(context.Canceled))
		os.Exit(exitFailed)
	})
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// patience is how long an interrupted command has to stop by itself, which one that waits for a pipe
// cannot. Ending it is safe, since outputs appear only when they are whole.
const patience = 750 * time.Millisecond

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return executeIn(ctx, &places{Store: s3.New(), stdin: os.Stdin, stdout: stdout}, args, stderr)
}

func executeIn(ctx context.Context, p *places, args []string, stderr io.Writer) int {
	defer p.hold(standard)()
	root := &cobra.Command{
		Use:           "latticebench",
		Short:         "Run sparse 3D convolutional networks on point clouds, and time them",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), benchCommand(), verifyCommand(), infoCommand(), convertCommand(), exportCommand(), quantizeCommand(), trainCommand(), evalCommand(), devicesCommand())
	for _, cmd := range root.Commands() { // cobra adds help and completion later, and those ask no bucket
		cmd.PreRunE = checkPaths
	}
	completeFlags(root)
	refuseRepeats(root)
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetOut(p.stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(p.attach(ctx))
	if err == nil {
		return exitDone
	}
	if _, ok := errors.AsType[failure](err); ok {
		printError(stderr, err)
		return exitFailed
	}
	printError(stderr, fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath()))
	return exitUsage
}

// failure is an error in the work itself. Any other is an error of usage, which
// covers all that cobra reports.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func failed(err error) error {
	if errors.Is(err, context.Canceled) {
		return failure{errors.New("interrupted")}
	}
	if err != nil {
		return failure{err}
	}
	return nil
}

func printError(w io.Writer, err error) {
	fmt.Fprintln(w, "latticebench:", printable(strings.NewReplacer("\n", " ", "\t", "").Replace(strings.TrimSpace(translate(redact(err.Error()))))))
}
