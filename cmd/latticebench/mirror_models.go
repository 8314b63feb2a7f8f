package main

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/store"
)

func isModelFile(info store.Info) bool {
	return !info.Folder && slices.Contains(artifact.FileNames(), path.Base(info.Name))
}

// modelFilesIn returns the names of those that a bucket's folder has, in the order of artifact.FileNames.
func modelFilesIn(cmd *cobra.Command, folder string) (names []string, _ error) {
	entries, err := storeOf(cmd).List(cmd.Context(), folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range artifact.FileNames() {
		name := store.Join(folder, file)
		if slices.ContainsFunc(entries, func(entry store.Info) bool { return entry.Name == name }) {
			names = append(names, name)
		}
	}
	return names, err
}

func holdsModel(cmd *cobra.Command, folder string) (bool, error) {
	if isLocal(folder) {
		return artifact.Exists(folder), nil
	}
	names, err := modelFilesIn(cmd, folder)
	return names != nil, err
}

// saveModel is Artifact.Save. A bucket cannot change several objects at once, so there the old graph goes first and
// the new one comes last. In between nothing loads, rather than a mix of two models.
func saveModel(cmd *cobra.Command, a *artifact.Artifact, folder string) (warnings []string, err error) {
	err = withMirror(cmd, func(m *mirror) error {
		local, err := m.path(folder)
		if err != nil {
			return err
		}
		if warnings, err = a.Save(local); err != nil || isLocal(folder) {
			return err
		}
		old, err := modelFilesIn(cmd, folder)
		for _, name := range slices.Backward(old) {
			if err == nil {
				err = storeOf(cmd).Remove(cmd.Context(), name)
			}
		}
		for _, file := range artifact.FileNames() {
			if err == nil {
				err = m.send(cmd.Context(), store.Join(folder, file))
			}
		}
		return err
	})
	return warnings, err
}

// fetchConfig is fetch for OpenPCDet's config, and for those that it is based on.
func (m *mirror) fetchConfig(name string) (string, error) {
	local, err := m.path(name)
	if _, errStat := os.Stat(local); err != nil || errStat == nil || isLocal(name) { // configs may form a circle
		return local, err
	}
	if _, err := m.fetch(name, nothing); err != nil {
		return "", err
	}
	text, err := os.ReadFile(local)
	for _, found := range baseConfig.FindAllStringSubmatch(string(text), -1) {
		for _, place := range basePlaces(name, found[1]) {
			if _, err := m.fetchConfig(place); err == nil {
				break
			} else if !errors.Is(err, fs.ErrNotExist) {
				return "", err
			}
		}
	}
	return local, err
}

var baseConfig = regexp.MustCompile(`_BASE_CONFIG_['"]?\s*:\s*['"]?([^\s'",}]+)`)

// basePlaces lists the places in a config's bucket at which package detect looks for its base.
func basePlaces(config, base string) (names []string) {
	for folder := store.Dir(config); store.IsURL(folder); folder = store.Dir(folder) {
		bucket, key, _ := strings.Cut(strings.TrimPrefix(folder, "s3://"), "/")
		for _, under := range []string{"", "tools"} {
			names = append(names, "s3://"+bucket+path.Join("/", key, under, base))
		}
	}
	return names
}
