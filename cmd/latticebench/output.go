package main

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
)

func registerJSON(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print one JSON value in place of the table")
}

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return failed(encoder.Encode(value))
}

// printTable lines up the tab-separated lines that write prints.
func printTable(cmd *cobra.Command, write func(io.Writer)) error {
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	write(w)
	return failed(w.Flush())
}

// printable keeps text from a file from breaking a table or driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

var userinfo = regexp.MustCompile(`://(?:[^\s/@]*:\S*|[^\s/@]+)@`)

// redact hides the user and password of a URL, which a message may quote from an argument or a table.
func redact(text string) string { return userinfo.ReplaceAllString(text, "://***@") }

func note(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "latticebench:", printable(translate(redact(fmt.Sprintf(format, args...)))))
}

// rate gives GFLOP/s, or nothing where there is no arithmetic to speak of.
func rate(gflop, ms float64) string {
	if gflop == 0 || ms == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f GFLOP/s", gflop/ms*1e3)
}
