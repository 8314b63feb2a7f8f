package main

import (
	"regexp"
	"strings"
)

// flagNames has the flag, or the command, for each name that the library's messages use.
var flagNames = map[string]string{
	"cloud.WithColumns": "--columns", "cloud.WithNames": "--names", "cloud.WithUnits": "--units",
	"cloud.WithDelimiter": "--delimiter", "cloud.WithDecimal": "--decimal", "cloud.WithSkipLines": "--skip-lines",
	"cloud.WithMaxMemory": "--max-memory", "Cloud.Finite": "--finite", "cloud.WriteFile": "a named output",
	"recording.WithTopic": "--topic", "recording.Open": "'latticebench run', 'convert' or 'info'",

	"model.WithVoxelSize": "--voxel", "model.WithFeatures": "--features", "model.WithClasses": "--classes",
	"model.WithOrigin": "--origin X,Y,Z", "model.WithMinimumOrigin": "--origin minimum", "model.WithUnit": "--model-unit",
	"model.WithMaxMemory": "--max-memory", "TileOptions.Halo": "--halo", "model.Quantize": "'latticebench quantize'",
	"model.WithRange": "--range", "model.WithoutChecks": "--unchecked", "Model.Tensors": "'latticebench run --out FILE.safetensors'",

	"detect.WithSensorPose": "--sensor-pose", "detect.WithIntensityScale": "--intensity-scale", "detect.WithFeatures": "--features",
	"detect.Load": "'latticebench run'",

	"survey.Separate": "--separate", "survey.Together": "--together",

	"Options.Resume": "--resume", "Options.Batch": "--batch", "Options.Crop": "--crop", "Options.Channels": "--channels",
}

var (
	// A library's name may be followed by its arguments, in which text is quoted.
	libraryName = regexp.MustCompile(`\b(\w+\.[A-Z]\w+)(?:\(((?:"(?:[^"\\]|\\.)*"|[^()"])*)\))?`)
	flagValues  = strings.NewReplacer(`','`, "comma", `'.'`, "point", `", "`, ",", `"`, "")
)

// translate puts a message of the library's in the command's terms.
func translate(message string) string {
	return libraryName.ReplaceAllStringFunc(message, func(found string) string {
		parts := libraryName.FindStringSubmatch(found)
		flag, known := flagNames[parts[1]]
		if !known {
			return found
		}
		return strings.TrimSpace(flag + " " + flagValues.Replace(parts[2]))
	})
}
