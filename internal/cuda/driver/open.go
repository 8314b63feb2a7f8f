package driver

import "cmp"

// Open returns the primary context of the first visible card, which it shares
// with any other user of CUDA in the process. It may be called more than once.
//
// A missing driver or card is an error, except with the tag cuda: that binary
// does not get as far as main without them.
func Open() (Driver, error) {
	cu, err := bind()
	if err != nil {
		return nil, err
	}
	dev, err := firstDevice(cu)
	if err != nil {
		return nil, err
	}
	card, err := describe(cu, dev)
	if err != nil {
		return nil, err
	}
	// This comes last, so that no failure leaves anything to undo.
	ctx, status := cu.cuDevicePrimaryCtxRetain(dev)
	if status != success {
		return nil, check("cuDevicePrimaryCtxRetain", status)
	}
	return &conn{cu: cu, dev: dev, ctx: ctx, card: card}, nil
}

func firstDevice(cu calls) (device, error) {
	if err := check("cuInit", cu.cuInit()); err != nil {
		return 0, err
	}
	count, status := cu.cuDeviceGetCount()
	if status == success && count == 0 {
		status = noDevice
	}
	if status != success {
		return 0, check("cuDeviceGetCount", status)
	}
	dev, status := cu.cuDeviceGet(0)
	return dev, check("cuDeviceGet", status)
}

func describe(cu calls, dev device) (Card, error) {
	name, nameStatus := cu.cuDeviceGetName(dev)
	major, majorStatus := cu.cuDeviceGetAttribute(capabilityMajor, dev)
	minor, minorStatus := cu.cuDeviceGetAttribute(capabilityMinor, dev)
	count, countStatus := cu.cuDeviceGetAttribute(multiprocessors, dev)
	memory, memoryStatus := cu.cuDeviceTotalMem(dev)
	version, versionStatus := cu.cuDriverGetVersion()
	return Card{Name: name, Capability: 10*major + minor, Memory: memory, Multiprocessors: count, Version: version}, cmp.Or(
		check("cuDeviceGetName", nameStatus),
		check("cuDeviceGetAttribute", cmp.Or(majorStatus, minorStatus, countStatus)),
		check("cuDeviceTotalMem", memoryStatus),
		check("cuDriverGetVersion", versionStatus),
	)
}
