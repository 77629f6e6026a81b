package accesslog

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// layouts are those of Caddy's time_format option, of the other servers, and of journald.
var layouts = []string{
	"02/Jan/2006:15:04:05 -0700", time.RFC3339, "2006-01-02T15:04:05Z0700", "2006/01/02 15:04:05",
	time.DateTime, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02T15:04:05", time.RFC1123, time.RFC1123Z, time.Stamp,
}

// parseTime reads a time in one of the layouts, or in Unix seconds, milliseconds or nanoseconds.
func (p *parser) parseTime(stamp string) (time.Time, error) {
	if stamp == p.lastStamp && stamp != "" {
		return p.lastTime, nil
	}
	at, ok := readTime(stamp)
	if !ok {
		return at, fmt.Errorf("the time %.40q is in no known format: in Caddy, remove time_format or set it to one of its named formats", stamp)
	}
	p.lastStamp, p.lastTime = stamp, at
	return at, nil
}

func readTime(stamp string) (time.Time, bool) {
	if !strings.Contains(stamp, ":") {
		number, err := strconv.ParseFloat(stamp, 64)
		for number > 1e11 && number < 1e20 {
			number /= 1000
		}
		return time.UnixMicro(int64(math.Round(number * 1e6))), err == nil && number >= 0 && number <= math.MaxUint32
	}
	for _, layout := range layouts {
		at, err := time.Parse(layout, stamp)
		if err != nil {
			continue
		}
		// journald leaves the year out.
		if layout == time.Stamp {
			at = at.AddDate(time.Now().Year(), 0, 0)
			if time.Until(at) > 24*time.Hour {
				at = at.AddDate(-1, 0, 0)
			}
		}
		return at, true
	}
	return time.Time{}, false
}

// readDuration reads the values of Caddy's duration_format option. Seconds have a fraction.
// A whole number is taken as nanoseconds for now, since only the whole log shows its unit.
func readDuration(text string) (d time.Duration, isWhole bool) {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		d, _ = time.ParseDuration(text)
		return d, false
	case strings.ContainsAny(text, ".e"):
		return time.Duration(number * float64(time.Second)), false
	}
	return time.Duration(number), true
}

// wholeUnit is what the whole numbers among a log's durations count.
type wholeUnit struct{ isMillis bool }

// apply takes them as milliseconds from the first batch on in which they are too small to be a request's nanoseconds.
func (u *wholeUnit) apply(lines []Line) {
	least, most := time.Duration(math.MaxInt64), time.Duration(0)
	for i := range lines {
		if d := lines[i].Duration; lines[i].lacksUnit && d > 0 {
			least, most = min(least, d), max(most, d)
		}
	}
	u.isMillis = u.isMillis || least < time.Microsecond || least <= most && most < 10*time.Microsecond
	for i := 0; u.isMillis && i < len(lines); i++ {
		if lines[i].lacksUnit {
			lines[i].Duration *= time.Millisecond
		}
	}
}
