package traffic

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/caddyserver/certmagic"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

func newKeeper(storage Storage, setAside *[]string) *Keeper {
	k := NewKeeper(New(int(Month)), pace.NewBans(), func(_, newKey string, _ error) { *setAside = append(*setAside, newKey) })
	k.MoveTo(storage, "f")
	return k
}

// These are version 1 of the stored formats, which later versions must go on reading.
var storedFiles = map[string]string{
	"2030-01-01.json": `{"version":1,"origins":[7],"counted_seconds":60,"names":["a","GPTBot","ai-training",""],"rows":"AAECAwAABwAAAAAAAOgHAA=="}`,
	"bans.json":       `{"version":1,"bans":[{"network":"198.51.100.7/32","trap":"/maze/","site":"a","user_agent":"x","since":"2030-01-01T00:00:00Z","until":"2030-01-02T00:00:00Z"}]}`,
}

func TestWhatIsStoredOutlivesARestart(t *testing.T) {
	storage, ctx := &certmagic.FileStorage{Path: t.TempDir()}, t.Context()
	files := maps.Clone(storedFiles)
	files["2030-01-01T12.json"], files["2029-12-31.json"], files["2029-12-30.json"] = `{"version":2,"rows":7}`, `{"version":1,"rows":"AA=="}`, `{"vers`
	for name, text := range files {
		if err := storage.Store(ctx, "f/"+name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	var setAside []string
	for run := range uint64(3) {
		k := newKeeper(storage, &setAside)
		k.traffic.Record(hit("a", "GPTBot", "/a", enforce.Disallowed, noon))
		if err := cmp.Or(k.Sync(ctx, noon), k.Sync(ctx, noon)); err != nil {
			t.Fatal(err)
		}
		if r := k.traffic.Report(Query{Period: Month, End: noon}); r.Disallowed != 8+run || r.Bytes != 2000+1000*run || len(k.bans.Active(noon)) != 1 {
			t.Errorf("run %d: %+v", run, r.Counts)
		}
	}
	for _, key := range setAside {
		original, _, _ := strings.Cut(path.Base(key), ".set-aside")
		if data, err := storage.Load(ctx, key); err != nil || string(data) != files[original] {
			t.Errorf("%s has %q", key, data)
		}
	}
	if len(setAside) != 3 {
		t.Errorf("set aside: %q", setAside)
	}
}

// The node that starts has a clock that is a year ahead.
func TestOnlyAFolderThatIsLongAbandonedIsEmptied(t *testing.T) {
	storage, ctx := &certmagic.FileStorage{Path: t.TempDir()}, t.Context()
	stays := map[string]bool{
		"gone/2029-11-30.json": false, "gone/bans.json": false, "gone/bans.json.set-aside-1": true,
		"down/2029-11-30.json": true, "down/2029-12-03.json": true, "up/2030-01-01T11.json": true, "down/bans.json": true,
	}
	for key := range stays {
		if err := storage.Store(ctx, key, []byte("{}")); err != nil {
			t.Fatal(err)
		}
	}
	if err := newKeeper(storage, nil).Sync(ctx, noon.AddDate(1, 0, 0)); err != nil {
		t.Fatal(err)
	}
	for key, want := range stays {
		if storage.Exists(ctx, key) != want {
			t.Errorf("%s exists: %t", key, !want)
		}
	}
}

func TestWhatIsStoredFollowsTheStorageAndTheClock(t *testing.T) {
	old, moved := &certmagic.FileStorage{Path: t.TempDir()}, &certmagic.FileStorage{Path: t.TempDir()}
	k, ctx := newKeeper(old, nil), t.Context()
	k.bans.Add(pace.Ban{BanKey: pace.BanKey{Network: netip.MustParsePrefix("198.51.100.7/32")}, Since: noon, Until: noon.Add(time.Hour)})
	for days := range 40 {
		k.traffic.Record(hit("a", "GPTBot", "/a", enforce.Allowed, noon.AddDate(0, 0, -days)))
	}
	doubted := hit("a", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", "/alice", enforce.Allowed, noon)
	doubted.Doubt = browser.TLS
	k.traffic.Record(doubted)
	k.traffic.Record(hit("a", "Slackbot", "/reset/alice", enforce.Allowed, noon))
	signedIn := hit("a", "GPTBot", "/alice", enforce.Allowed, noon)
	signedIn.IsPrivate = true
	k.traffic.Record(signedIn)
	lifted := netip.MustParsePrefix("203.0.113.9/32")
	k.bans.Add(pace.Ban{BanKey: pace.BanKey{Network: lifted}, Since: noon, Until: noon.Add(time.Hour)})
	k.bans.Lift(lifted, noon)
	err := k.Sync(ctx, noon)
	k.MoveTo(moved, "f")
	stored := func(name string) string { data, _ := moved.Load(ctx, "f/"+name); return string(data) }
	if err := cmp.Or(err, k.Sync(ctx, noon)); err != nil || !strings.Contains(stored(bansName), "198.51.100.7") || !strings.Contains(stored(bansName), `"lifted":true`) {
		t.Errorf("%v, and the new storage has the bans %s", err, stored(bansName))
	}
	if err := k.Sync(ctx, noon.AddDate(10, 0, 0)); err != nil || strings.Contains(stored(bansName), "198.51.100.7") {
		t.Errorf("%v, and the ended ban is stored as %s", err, stored(bansName))
	}
	if today := stored("2030-01-01.json"); !strings.Contains(today, Doubted) || strings.Contains(today, "alice") || stored("2029-12-04.json") == "" || stored("2029-12-03.json") != "" {
		t.Errorf("today is %s, or the days are not the newest 30", today)
	}
}

func TestAMoveAddsWhatThePlaceHoldsOnce(t *testing.T) {
	first, second, ctx := &certmagic.FileStorage{Path: t.TempDir()}, &certmagic.FileStorage{Path: t.TempDir()}, t.Context()
	for name, text := range storedFiles {
		if err := second.Store(ctx, "f/"+name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	k := newKeeper(first, nil)
	for _, storage := range []Storage{first, first, second, first, second, second} {
		k.MoveTo(storage, "f")
		k.traffic.Record(hit("a", "GPTBot", "/a", enforce.Disallowed, noon))
		if err := k.Sync(ctx, noon); err != nil {
			t.Fatal(err)
		}
	}
	restarted := newKeeper(second, nil)
	err := restarted.Sync(ctx, noon)
	if r := restarted.traffic.Report(Query{Period: Month, End: noon}); err != nil || r.Disallowed != 7+6 || len(restarted.bans.Active(noon)) != 1 {
		t.Errorf("got %+v, %v", r.Counts, err)
	}
}

func TestACopyOfTheStorageIsNotCountedTwice(t *testing.T) {
	first, copied, ctx := &certmagic.FileStorage{Path: t.TempDir()}, &certmagic.FileStorage{Path: t.TempDir()}, t.Context()
	k := newKeeper(first, nil)
	count := func() error {
		k.traffic.Record(hit("a", "GPTBot", "/a", enforce.Disallowed, noon))
		return k.Sync(ctx, noon)
	}
	err := errors.Join(count(), os.CopyFS(copied.Path, os.DirFS(first.Path)), count())
	k.MoveTo(copied, "f")
	err = errors.Join(err, count())
	k = newKeeper(copied, nil)
	err = errors.Join(err, count())
	k.MoveTo(first, "f")
	if err = errors.Join(err, count()); err != nil || k.traffic.Report(Query{Period: Month, End: noon}).Disallowed != 5 {
		t.Errorf("got %+v, %v", k.traffic.Report(Query{Period: Month, End: noon}).Counts, err)
	}
}

// locked is a storage in which one file cannot be opened.
type locked struct {
	Storage
	key string
}

func (l *locked) Load(ctx context.Context, key string) ([]byte, error) {
	if key == l.key {
		return nil, fs.ErrPermission
	}
	return l.Storage.Load(ctx, key)
}

func TestAFileThatCannotBeOpenedHoldsUpNoOther(t *testing.T) {
	files, ctx := &certmagic.FileStorage{Path: t.TempDir()}, t.Context()
	storage := &locked{files, "f/2030-01-01.json"}
	if err := files.Store(ctx, storage.key, []byte(storedFiles["2030-01-01.json"])); err != nil {
		t.Fatal(err)
	}
	k := newKeeper(storage, nil)
	k.traffic.Record(hit("a", "GPTBot", "/a", enforce.Disallowed, noon))
	if err := k.Sync(ctx, noon); !errors.Is(err, fs.ErrPermission) || !files.Exists(ctx, "f/2030-01-01T12.json") {
		t.Errorf("%v, or the hour is not stored", err)
	}
	storage.key = ""
	err := k.Sync(ctx, noon)
	if r := k.traffic.Report(Query{Period: Month, End: noon}); err != nil || r.Disallowed != 7+1 {
		t.Errorf("got %+v, %v", r.Counts, err)
	}
}

func FuzzStored(f *testing.F) {
	f.Add([]byte(storedFiles["2030-01-01.json"]))
	f.Add([]byte(storedFiles["bans.json"]))
	f.Fuzz(func(t *testing.T, data []byte) {
		k := newKeeper(nil, nil)
		_ = k.restoreBans(data)
		if _, err := k.restoreBucket(span{floor(noon.Unix(), day), day}, data); (err == nil) != (len(k.traffic.Report(Query{Period: Week, End: noon}).Series) == 1) {
			t.Errorf("%v, but it is in the report", err)
		}
	})
}
