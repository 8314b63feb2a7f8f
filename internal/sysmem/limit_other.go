//go:build !linux

package sysmem

func softLimit() int64 { return unlimited }

func resourceLimit() int64 { return unlimited }
