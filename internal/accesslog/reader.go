package accesslog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/caddyrobots/caddy-robots/internal/text"
)

const (
	// LongestLine is the longest that is read.
	LongestLine = 2 << 20
	chunkSize   = 256 << 10
)

var errLongLine = errors.New("the line is longer than the limit of 2 MiB")

// Line is an entry, or why a line is none.
type Line struct {
	Entry
	Number int
	Err    error
}

// IsOtherEntry reports whether the line is a sound one of another log, such as Caddy's own.
func (l *Line) IsOtherEntry() bool { return errors.Is(l.Err, errOtherEntry) }

// chunk is some whole lines on their way through a worker.
type chunk struct {
	text   []byte
	first  int // the number of its first line
	err    error
	lines  []Line
	parsed chan struct{}
}

// Read yields a log's lines in order, in batches that are good until the next. It parses on all
// cores. The log may be packed with gzip or zstd. format is nil for the formats that are known.
func Read(log io.Reader, format *Format) iter.Seq2[[]Line, error] {
	return func(yield func([]Line, error) bool) {
		in, err := unpack(log)
		if err != nil {
			yield(nil, err)
			return
		}
		// The channel's room bounds the chunks that are in memory.
		chunks, stop := make(chan *chunk, 2*min(runtime.GOMAXPROCS(0), 8)), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(chunks)
			defer in.Close()
			for c := range split(text.NewReader(in)) {
				select {
				case chunks <- c:
					go c.parse(format)
				case <-stop:
					return
				}
			}
		}()
		var unit wholeUnit
		for c := range chunks {
			<-c.parsed
			unit.apply(c.lines)
			if !yield(c.lines, c.err) {
				return
			}
			spare.Put(c)
		}
	}
}

func unpack(log io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(log, 64<<10)
	switch magic, _ := buffered.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(buffered)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		unpacked, err := zstd.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		return unpacked.IOReadCloser(), nil
	case bytes.HasPrefix(magic, []byte("BZh")), bytes.HasPrefix(magic, []byte("\xfd7zX")), bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return nil, errors.New("it is packed with bzip2, xz or zip: unpack it, or pipe it in")
	}
	return io.NopCloser(buffered), nil
}

// split cuts a log into chunks. Of a line that is too long, it keeps only enough to show that.
func split(in io.Reader) iter.Seq[*chunk] {
	return func(yield func(*chunk) bool) {
		buffer := make([]byte, 0, LongestLine+1+chunkSize)
		for first, err := 1, error(nil); err == nil; {
			var n int
			for kept := len(buffer); err == nil && n < chunkSize; n = len(buffer) - kept {
				var more int
				more, err = in.Read(buffer[len(buffer) : kept+chunkSize])
				buffer = buffer[:len(buffer)+more]
			}
			end := bytes.LastIndexByte(buffer, '\n') + 1
			c := spare.Get().(*chunk)
			*c = chunk{text: c.text[:0], first: first, lines: c.lines[:0], parsed: make(chan struct{})}
			if errors.Is(err, io.EOF) {
				end = len(buffer)
			} else {
				c.err = err
			}
			c.text, first = append(c.text, buffer[:end]...), first+bytes.Count(buffer[:end], []byte{'\n'})
			buffer = buffer[:min(copy(buffer, buffer[end:]), LongestLine+1)]
			if !yield(c) {
				return
			}
		}
	}
}

// spare holds chunks that have been used, with the room for their text, lines and headers.
var spare = sync.Pool{New: func() any { return new(chunk) }}

func (c *chunk) parse(format *Format) {
	defer close(c.parsed)
	p, number := parser{format: format}, c.first-1
	for raw := range bytes.Lines(c.text) {
		number++
		line := bytes.TrimSpace(raw)
		if len(line) == 0 {
			continue
		}
		c.lines = slices.Grow(c.lines, 1)[:len(c.lines)+1]
		l := &c.lines[len(c.lines)-1]
		*l = Line{Entry: Entry{Headers: l.Headers[:0]}, Number: number, Err: errLongLine}
		if len(line) <= LongestLine {
			l.Err = p.parse(line, &l.Entry)
		}
	}
}
