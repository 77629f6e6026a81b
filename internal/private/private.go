// Package private reaches the few fields of Caddy's that it does not export.
// Caddy may rename them, so each use has a test, and fails loudly.
package private

import (
	"fmt"
	"reflect"
)

// Field returns a field of a struct, or of the struct that a pointer points to.
func Field(owner any, name string) (reflect.Value, error) {
	field := reflect.Indirect(reflect.ValueOf(owner)).FieldByName(name)
	if !field.IsValid() {
		return field, fmt.Errorf("caddy-robots does not fit this version of Caddy: %T has no field %s", owner, name)
	}
	return field, nil
}
