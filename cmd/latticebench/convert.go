package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/sysmem"
)

type convertFlags struct {
	readFlags
	writeFlags
	topic   topicFlag
	threads int
	json    bool
}

// convertReport is what convert prints. Its keys are kept for good.
type convertReport struct {
	Cloud   string       `json:"cloud"`
	Out     string       `json:"out"`
	Format  cloud.Format `json:"format"`
	Points  int          `json:"points"`
	Dropped int          `json:"dropped"`
}

func convertCommand() *cobra.Command {
	var f convertFlags
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Convert a cloud, or those of a recording, to .las, .laz, .ply, .pcd, .csv or .npy, by OUT's extension",
		Example: "  latticebench convert tile.laz tile.ply\n  latticebench convert tile.laz - --format csv\n" +
			"  latticebench convert drive.mcap 'scans/{}.pcd' --topic /points",
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	f.readFlags.register(cmd)
	f.writeFlags.register(cmd)
	f.topic.register(cmd)
	registerThreads(cmd, &f.threads)
	registerJSON(cmd, &f.json)
	return cmd
}

func (f *convertFlags) run(cmd *cobra.Command, args []string) error {
	out := markFolder(cmd, args[1])
	if err := cmp.Or(f.check(cmd), f.format.check(out)); err != nil {
		return err
	}
	in, err := identify(cmd, storeOf(cmd), args[0])
	if err != nil {
		return failed(err)
	}
	if in.isRecording {
		return f.convertRecording(cmd, in, out)
	}
	if err := f.topic.check(cmd, in); err != nil {
		return err
	}
	defer storeOf(cmd).hold(in.Name)()
	usual := func(in input) string { return f.format.cloudExtension(cmd, &f.readFlags, in) }
	outs, err := targets(cmd, "the output", out, []input{in}, usual)
	if err != nil {
		return err
	}
	extension := extensionOf(outs[0])
	if out == standard {
		extension = usual(in)
	}
	format, err := cloudFormat(outs[0], extension)
	if err := cmp.Or(err, checkTerminal(cmd, out, extension)); err != nil {
		return err
	}
	const mostHeld = 512 << 20 // a larger cloud is read twice instead
	chunks, err := f.held(cmd, in, f.threads, min(mostHeld, sysmem.Limit()/4))
	if err != nil {
		return failed(err)
	}
	var points int
	var last *cloud.Cloud
	written, err := f.write(cmd, outs[0], extension, counting(chunks, &points).Map(func(c *cloud.Cloud) (*cloud.Cloud, error) {
		last = c
		return c, nil
	}))
	if err != nil {
		return failed(err)
	}
	warn(cmd, args[0], last.Source.Notes)
	report := convertReport{args[0], outs[0], format, written, points - written}
	if f.json {
		return printJSON(cmd, report)
	}
	return printTable(cmd, func(w io.Writer) {
		fmt.Fprintf(w, "%s: %d points with %d attributes\n", report.Out, report.Points, len(last.Attributes))
		if report.Dropped > 0 {
			fmt.Fprintf(w, "left out %d points that are not finite\n", report.Dropped)
		}
	})
}
