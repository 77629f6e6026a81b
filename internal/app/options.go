package app

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/cluster"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/verify"
)

// Options are the settings that all sites share.
type Options struct {
	// Additions to the catalogue, and corrections of it.
	Bots []Bot `json:"bots,omitempty"`
	// Lists of more names. The catalogue's own entries win.
	Lists []List `json:"lists,omitempty"`
	// Address ranges, in place of the catalogue's ways to verify a crawler.
	Ranges []verify.Ranges `json:"ranges,omitempty"`
	// The DNS server for verification. Default: the system's.
	Resolver string `json:"resolver,omitempty"`
	// Origins whose Web Bot Auth signatures are accepted.
	Signers []verify.Signer `json:"signers,omitempty"`
	// The URL of a Redis or Valkey through which nodes share pace and bans. It
	// may hold {env.*} and {file.*} placeholders. Default: they stay in memory.
	Redis string `json:"redis,omitempty"`
}

// Bot gives a name a purpose.
type Bot struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose"`
}

// List is a source of bots' names.
type List struct {
	// A URL, which is fetched daily, or a file, which is followed. It holds JSON
	// in the format of ai.robots.txt, or one name a line.
	Source string `json:"source"`
	// The purpose of its bots. Default: ai-training.
	Purpose string `json:"purpose,omitempty"`
}

func (l List) purpose() (bots.Purpose, error) {
	return bots.ParsePurpose(cmp.Or(l.Purpose, bots.AITraining.String()))
}

// Check returns the first mistake in the options.
func (o *Options) Check() error {
	var errs []error
	for _, b := range o.Bots {
		_, err := bots.ParsePurpose(b.Purpose)
		errs = append(errs, checkBotName(b.Name), err)
	}
	for _, l := range o.Lists {
		_, err := l.purpose()
		errs = append(errs, checkLocation(l.Source), err)
	}
	for _, r := range o.Ranges {
		errs = append(errs, checkBotName(r.Name))
		if len(r.Sources) == 0 {
			errs = append(errs, fmt.Errorf("the ranges of %s need a CIDR range, a URL or a file", r.Name))
		}
		for _, source := range r.Sources {
			errs = append(errs, verify.CheckRange(source), checkLocation(source))
		}
	}
	for _, s := range o.Signers {
		_, err := verify.ParseOrigin(s.Origin)
		errs = append(errs, checkBotName(s.Name), err)
	}
	if o.Resolver != "" {
		_, err := resolverAddress(o.Resolver)
		errs = append(errs, err)
	}
	if o.Redis != "" && !strings.Contains(o.Redis, "{") {
		_, err := cluster.ParseURL(o.Redis)
		errs = append(errs, err)
	}
	return cmp.Or(errs...)
}

func checkBotName(name string) error {
	if bots.IsPurpose(name) {
		return fmt.Errorf("%q is a purpose, and one bot's name must stand here", name)
	}
	return bots.CheckName(name)
}

// checkLocation takes a URL or a file's path.
func checkLocation(location string) error {
	if location == "" {
		return errors.New("a URL or a file is missing")
	}
	if u, err := url.Parse(location); strings.Contains(location, "://") && (err != nil || u.Host == "" || !refresh.IsURL(location)) {
		return fmt.Errorf("%q is not an http or https URL", location)
	}
	return nil
}

// resolverAddress adds the port of DNS to an address that has none.
func resolverAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), "53"
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.Contains(address, "/") {
		return "", fmt.Errorf("resolver %q is not an address, such as 127.0.0.1:53", address)
	}
	return net.JoinHostPort(host, port), nil
}
