package app

import (
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
)

var listKind = &refresh.Kind[[]string]{
	Name: "list", MaxSize: 4 << 20, Every: 24 * time.Hour, MaxBackoff: time.Hour,
	Parse: func(_ string, data []byte) ([]string, error) { return bots.ParseList(data) },
}

// provisionCatalogue builds the catalogue, and has it rebuilt when a list changes.
func (a *App) provisionCatalogue() error {
	// A signer is a bot, though the catalogue may not know it. Those that sign act for users.
	var entries []bots.Entry
	for _, s := range a.Signers {
		if bots.Builtin().Lookup(s.Name) == nil {
			entries = append(entries, bots.Entry{Name: s.Name, Purpose: bots.AIUser})
		}
	}
	for _, b := range a.Bots {
		purpose, _ := bots.ParsePurpose(b.Purpose)
		entries = append(entries, bots.Entry{Name: b.Name, Purpose: purpose})
	}
	own := bots.Builtin().Correct(entries)

	lists := make([]*refresh.Source[[]string], len(a.Lists))
	for i, l := range a.Lists {
		lists[i] = refresh.Open(a.lease, listKind, l.Source)
		if err := lists[i].ReadFile(); err != nil {
			return err
		}
		a.sources = append(a.sources, lists[i])
	}
	rebuild := func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		var listed []bots.Entry
		for i, list := range lists {
			names, _ := list.Get()
			purpose, _ := a.Lists[i].purpose()
			for _, name := range names {
				listed = append(listed, bots.Entry{Name: name, Purpose: purpose})
			}
		}
		a.catalogue.Store(own.Extend(listed))
		for _, c := range a.compilers {
			c.recompile()
		}
	}
	for _, list := range lists {
		list.OnChange(a.lease, rebuild)
	}
	rebuild()
	return nil
}
