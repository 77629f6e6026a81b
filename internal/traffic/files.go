package traffic

import (
	"encoding/json"
	"fmt"
	"path"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

const (
	bansName    = "bans.json"
	bansVersion = 1
)

// storedBans is the stored format of the bans.
type storedBans struct {
	Version int        `json:"version"`
	Bans    []pace.Ban `json:"bans"`
}

func (s span) fileName() string {
	if s.seconds == hour {
		return time.Unix(s.start, 0).UTC().Format(hourName)
	}
	return time.Unix(s.start, 0).UTC().Format(dayName)
}

const hourName, dayName = "2006-01-02T15.json", "2006-01-02.json"

func spanOf(fileName string) (s span, ok bool) {
	for layout, seconds := range map[string]int64{hourName: hour, dayName: day} {
		if start, err := time.Parse(layout, fileName); err == nil {
			return span{start.Unix(), seconds}, true
		}
	}
	return s, false
}

// isOurs is false of a file that has been set aside.
func isOurs(key string) bool {
	_, isBucket := spanOf(path.Base(key))
	return isBucket || path.Base(key) == bansName
}

func decode(data []byte, into any, version *int, known int) error {
	err := json.Unmarshal(data, into)
	if *version != known && (err == nil || *version > known) {
		return fmt.Errorf("it has version %d, and this one reads version %d", *version, known)
	}
	return err
}
