package store

import (
	"path/filepath"
	"strings"
)

// IsURL reports whether a name is that of an object, as s3://bucket/key is.
func IsURL(name string) bool { return strings.HasPrefix(name, "s3://") }

// Join is filepath.Join for two names, but leaves a URL's slashes as they are.
func Join(folder, name string) string {
	if IsURL(folder) {
		return strings.TrimSuffix(folder, "/") + "/" + name
	}
	return filepath.Join(folder, name)
}

// Dir is filepath.Dir, but leaves a URL's slashes as they are.
func Dir(name string) string {
	if IsURL(name) {
		return name[:strings.LastIndexByte(name, '/')]
	}
	return filepath.Dir(name)
}
