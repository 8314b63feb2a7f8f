package simd

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/activation"
)

// eachRoutine visits every function that v holds, however deep, so that a new field is covered too.
func eachRoutine(path string, v reflect.Value, visit func(path string, code uintptr)) {
	switch v.Kind() {
	case reflect.Func:
		visit(path, v.Pointer())
	case reflect.Struct:
		for i := range v.NumField() {
			eachRoutine(path+"."+v.Type().Field(i).Name, v.Field(i), visit)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			eachRoutine(fmt.Sprintf("%s[%d]", path, i), v.Index(i), visit)
		}
	}
}

func TestNativeSetsLeaveNothingPortable(t *testing.T) {
	isPortable := map[uintptr]bool{}
	eachRoutine("", reflect.ValueOf(*portable()), func(_ string, code uintptr) { isPortable[code] = true })
	for _, k := range native() {
		eachRoutine(k.ISA, reflect.ValueOf(*k), func(path string, code uintptr) {
			assert.NotZero(t, code, "%s is missing", path)
			assert.False(t, isPortable[code], "%s is portable Go", path)
		})
		// Identity and ReLU are the floor of Finish.
		for kind := activation.LeakyReLU; kind <= activation.Above; kind++ {
			assert.NotNil(t, k.activations[kind], "%s lacks activation %d", k.ISA, kind)
		}
	}
}
