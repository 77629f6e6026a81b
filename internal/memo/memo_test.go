package memo

import (
	"strconv"
	"testing"
)

func TestATextThatRepeatsIsRememberedAndNoOtherGetsItsAnswer(t *testing.T) {
	var table Table[int]
	computed := 0
	parse := func(key string) int {
		n, _ := strconv.Atoi(key)
		if n == 0 {
			computed++
		}
		return n
	}
	for i := range 100_000 {
		if table.Get("0", parse) != 0 || table.Get(strconv.Itoa(i+1), parse) != i+1 {
			t.Fatalf("a wrong answer at %d", i)
		}
	}
	if computed > 5000 {
		t.Errorf("the text that repeats was computed %d times", computed)
	}
}
