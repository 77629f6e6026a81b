package sitefile

import (
	"net/netip"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	// A crawler may go by a robots.txt for a day, and then take some time to see a new one.
	answerLifetime = 48 * time.Hour
	// mostAnswers bounds those of a host, and mostAnswersOfBot those of one crawler there.
	mostAnswers      = 64
	mostAnswersOfBot = 4
)

// crawlerAnswer is a robots.txt that the site gave a catalogued crawler in place
// of the anonymous one, as a site may by address, header or User-Agent.
//
// It holds for that crawler from any address. But only an answer to the same
// network replaces it, so that a fake cannot take it from the real crawler.
type crawlerAnswer struct {
	bot     string
	network netip.Prefix
	text    string
	policy  *enforce.Policy // nil after a reload, until it is compiled
	until   time.Time
}

func (h *host) otherAnswers() []crawlerAnswer {
	if all := h.others.Load(); all != nil {
		return *all
	}
	return nil
}

// servedTo also goes by the names that a crawler falls back on, since Googlebot-Image reads what Googlebot has fetched.
func (h *host) servedTo(bot *bots.Bot) (policies []*enforce.Policy) {
	for _, a := range h.otherAnswers() {
		if bot != nil && a.policy != nil && (a.bot == bot.Name || slices.Contains(bot.Names, a.bot)) && time.Until(a.until) > 0 {
			policies = append(policies, a.policy)
		}
	}
	return policies
}

// noteAnswer remembers a crawler's answer if it differs from the copy, and else forgets its earlier one.
func (h *host) noteAnswer(v *Visitor, text string) {
	differs := !robots.SameRules(text, h.copy.Load().Text)
	if !differs && h.otherAnswers() == nil {
		return
	}
	latest := crawlerAnswer{v.Bot.Name, v.Network, text, h.source.compiler.With(text, h.fileURL()), time.Now().Add(answerLifetime)}
	h.editOthers(func(all []crawlerAnswer) (kept []crawlerAnswer) {
		ofBot := 0
		if differs {
			kept, ofBot = append(kept, latest), 1
		}
		for _, a := range all {
			if a.bot == latest.bot {
				if a.network == latest.network || ofBot == mostAnswersOfBot {
					continue
				}
				ofBot++
			}
			if len(kept) < mostAnswers && time.Until(a.until) > 0 {
				kept = append(kept, a)
			}
		}
		return kept
	})
	h.source.table.charge(h, h.copy.Load().Policy)
	if differs {
		h.source.health.warn(h.Origin, "the site gives a crawler another robots.txt than it gives the anonymous fetch: "+
			"that crawler is refused only what both disallow", zap.String("bot", latest.bot))
	}
}

func (h *host) recompileOthers() {
	h.editOthers(func(all []crawlerAnswer) []crawlerAnswer {
		all = slices.Clone(all)
		for i := range all {
			all[i].policy = h.source.compiler.With(all[i].text, h.fileURL())
		}
		return all
	})
}

// editOthers replaces the list, which has the newest answer first. edit must not change the old one.
func (h *host) editOthers(edit func([]crawlerAnswer) []crawlerAnswer) {
	for old := h.others.Load(); !h.others.CompareAndSwap(old, new(edit(h.otherAnswers()))); {
		old = h.others.Load()
	}
}
