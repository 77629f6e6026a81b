package robots

// The classes of a byte in a URL.
const (
	slash      = 1 << iota
	afterSlash // "/" or ".", which may make a path unclean if it follows a slash
	question
	reserved // stands for itself, and means something else when percent-encoded
	unusual  // is always percent-encoded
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
	table['/'] |= slash | afterSlash
	table['.'] |= afterSlash
	table['?'] |= question
	return table
}()

// marksOf returns the classes of the bytes in s. It has afterSlash only if such a byte does follow a slash.
func marksOf(s string) uint8 {
	// Eight bytes' classes at a time. A shift by nine bits lays each slash on the next byte's afterSlash.
	var all, pairs, carry uint64
	for ; len(s) >= 8; s = s[8:] {
		class := func(i int) uint64 { return uint64(classes[s[i]]) << (8 * i) }
		eight := class(0) | class(1) | class(2) | class(3) | class(4) | class(5) | class(6) | class(7)
		all, pairs, carry = all|eight, pairs|eight&(eight<<9|carry), eight>>55
	}
	for i := range len(s) {
		one := uint64(classes[s[i]])
		all, pairs, carry = all|one, pairs|one&carry, one<<1
	}
	const eachAfterSlash = 0x0101010101010101 * afterSlash
	all = all&^eachAfterSlash | pairs&eachAfterSlash
	all |= all >> 32
	all |= all >> 16
	return uint8(all | all>>8)
}

// isLiteral reports whether every byte of s stands for itself.
func isLiteral(s string) bool { return marksOf(s)&unusual == 0 }

// normalize puts a target into the form that RFC 9309, section 2.2.2, compares.
func normalize(target string) string {
	if target == "" || target[0] != '/' {
		target = "/" + target
	}
	if isLiteral(target) {
		return target
	}
	normal, _ := encode(target, false)
	return normal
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
		bare := classes[c]&unusual == 0 || isPattern && c == '*'
		switch {
		case c == '%' && i+2 < len(s) && hexValue(s[i+1])|hexValue(s[i+2]) >= 0:
			c = byte(hexValue(s[i+1])<<4 | hexValue(s[i+2]))
			bare = classes[c]&(reserved|unusual) == 0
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
