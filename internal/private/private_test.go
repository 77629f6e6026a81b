package private

import (
	"strings"
	"testing"
)

func TestAMissingFieldIsAnError(t *testing.T) {
	owner := &struct{ here int }{7}
	if field, err := Field(owner, "here"); err != nil || field.Int() != 7 {
		t.Errorf("got %v, %v", field, err)
	}
	if _, err := Field(owner, "gone"); err == nil || !strings.Contains(err.Error(), "gone") {
		t.Errorf("got %v", err)
	}
}
