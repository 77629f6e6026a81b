package inspect

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/caddyrobots/caddy-robots/internal/text"
)

const maxLogLine = 2 << 20

var errLongLine = errors.New("the line is longer than the limit of 2 MiB")

// logLine is an entry, or why a line is none.
type logLine struct {
	entry
	number int
	err    error
	fatal  bool // the log cannot be read further
}

// parseLog runs beside the decisions, which have to be made in order.
func parseLog(in *bufio.Reader, batches chan<- []logLine, stop <-chan struct{}) {
	const batchLines, batchBytes = 256, 1 << 20
	defer close(batches)
	var parser logParser
	for number, more := 0, true; more; {
		batch := make([]logLine, 0, batchLines)
		for size := 0; more && len(batch) < batchLines && size < batchBytes; {
			line, err := readLine(in)
			number, size, more = number+1, size+len(line), err == nil || errors.Is(err, errLongLine)
			if errors.Is(err, io.EOF) || err == nil && line == "" {
				continue
			}
			batch = append(batch, logLine{number: number, err: err, fatal: !more})
			if l := &batch[len(batch)-1]; err == nil {
				l.err = parser.parse(line, &l.entry)
			}
		}
		select {
		case batches <- batch:
		case <-stop:
			return
		}
	}
}

func openLog(log io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReaderSize(log, 64<<10)
	log = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if log, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return bufio.NewReaderSize(text.NewReader(log), maxLogLine), nil
}

// readLine passes over the whole of a line that is too long.
func readLine(in *bufio.Reader) (string, error) {
	line, more, err := in.ReadLine()
	if !more {
		return strings.TrimSpace(string(line)), err
	}
	for more {
		if _, more, err = in.ReadLine(); err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
	}
	return "", errLongLine
}
