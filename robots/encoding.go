package robots

import "strings"

// The classes of a byte in a URL.
const (
	afterSlash = 1 << iota // "/" or ".", which may make a path unclean if it follows a slash
	question
	reserved // stands for itself, and means something else when percent-encoded
	unusual  // is always percent-encoded
	percent  // is too, unless it starts an escape
	abnormal // marks an escape that is not normal: malformed, in lower case, or of an unreserved byte
)

var classes = func() (table [256]uint8) {
	for c := range table {
		table[c] = unusual
	}
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~" {
		table[c] = 0
	}
	// These lack the reserved bytes that mean something in a pattern: * $ #
	for _, c := range ":/?[]@!&'()+,;=" {
		table[c] = reserved
	}
	table['/'] |= afterSlash
	table['.'] |= afterSlash
	table['?'] |= question
	table['%'] = percent
	return table
}()

// isUnreserved reports whether a byte is the same when it is percent-encoded.
func isUnreserved(c byte) bool { return classes[c]&(reserved|unusual|percent) == 0 }

// marksOf returns the classes of the bytes in s. It has afterSlash only if such a byte does follow a slash.
func marksOf(s string) (marks uint8) {
	for i := range len(s) {
		class := classes[s[i]]
		if i == 0 || s[i-1] != '/' {
			class &^= afterSlash
		}
		marks |= class
	}
	return marks
}

// isLiteral reports whether every byte of s stands for itself.
func isLiteral(s string) bool { return marksOf(s)&(unusual|percent) == 0 }

// escapedIn returns the classes of the bytes that s has escapes for.
func escapedIn(s string) (all uint8) {
	isUpperHex := func(c byte) bool { return '0' <= c && c <= '9' || 'A' <= c && c <= 'F' }
	for at := strings.IndexByte(s, '%'); at >= 0 && at < len(s); at++ {
		if s[at] != '%' {
			continue
		}
		if at+2 >= len(s) || !isUpperHex(s[at+1]) || !isUpperHex(s[at+2]) {
			return abnormal
		}
		c := byte(hexValue(s[at+1])<<4 | hexValue(s[at+2]))
		if isUnreserved(c) {
			return abnormal
		}
		all, at = all|classes[c], at+2
	}
	return all
}

// normalize puts a target into the form that RFC 9309, section 2.2.2, compares.
func normalize(target string) string { return normalizeMarked(target, marksOf(target)) }

func normalizeMarked(target string, marks uint8) string {
	if !strings.HasPrefix(target, "/") {
		target = "/" + target
	}
	if marks&unusual != 0 || marks&percent != 0 && escapedIn(target)&abnormal != 0 {
		target, _ = encode(target, false)
	}
	return target
}

// encode decodes escaped unreserved bytes, writes other escapes in upper case,
// and escapes every byte that cannot stand for itself. length is that of the
// result as Google counts it, which escapes no ASCII.
func encode(s string, isPattern bool) (normal string, length int) {
	const hex = "0123456789ABCDEF"
	var buf [256]byte
	out, grown := buf[:0], 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		bare := classes[c]&(unusual|percent) == 0 || isPattern && c == '*'
		switch {
		case c == '%' && i+2 < len(s) && hexValue(s[i+1])|hexValue(s[i+2]) >= 0:
			c = byte(hexValue(s[i+1])<<4 | hexValue(s[i+2]))
			bare = isUnreserved(c)
			i += 2
		case c == '%' && isPattern && (i+2 >= len(s) || s[i+1] == '*' || s[i+2] == '*'):
			bare = true // the start of any escape, as in /*%
		case !bare && c < 0x80:
			grown += 2
		}
		if bare {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	if string(out) != s {
		s = string(out)
	}
	return s, len(s) - grown
}

// hexValue is negative for a byte that is no hexadecimal digit.
func hexValue(c byte) int {
	switch {
	case '0' <= c && c <= '9':
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return -1
}
