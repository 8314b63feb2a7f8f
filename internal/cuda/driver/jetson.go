package driver

import (
	"os"
	"strings"
	"sync"
)

var onJetson = sync.OnceValue(func() bool {
	_, err := os.Stat("/etc/nv_tegra_release")
	return err == nil
})

// forJetson rewords advice for a board whose driver is part of its system image.
var forJetson = strings.NewReplacer(
	"install NVIDIA driver 535 or later", "install JetPack 6 or later",
	"reinstall the NVIDIA driver", "reinstall JetPack",
	"install the NVIDIA driver", "install JetPack 6 or later",
	"update the NVIDIA driver", "update JetPack",
	"--gpus", "--runtime nvidia",
)

// Advise fits some advice to this machine.
func Advise(advice string) string {
	if onJetson() {
		return forJetson.Replace(advice)
	}
	return advice
}
