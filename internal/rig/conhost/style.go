package conhost

import (
	"cmp"
	"fmt"
)

// A color is the default (zero), or one of the kinds below plus a value.
type color uint32

const (
	basic   color = (iota + 1) << 24 // the SGR parameter of the foreground
	indexed                          // an index of the 256 colours
	direct                           // 0xRRGGBB
)

// attrs is a set of attributes. Each one's bit is its number in SGR.
type attrs uint16

const (
	bold      attrs = 1 << 1
	faint     attrs = 1 << 2
	underline attrs = 1 << 4
	reverse   attrs = 1 << 7
	strike    attrs = 1 << 9

	visibleOnBlank = underline | reverse | strike
)

type style struct {
	fg, bg color
	attrs  attrs
}

// apply changes s as the parameters of an SGR say.
func (s *style) apply(args []int) {
	for ; len(args) > 0; args = args[1:] {
		switch n := args[0]; {
		case n == 0:
			*s = style{}
		case n <= 9:
			s.attrs |= 1 << n
		case n == 22:
			s.attrs &^= bold | faint
		case 23 <= n && n <= 29:
			s.attrs &^= 1 << (n - 20)
		case n == 38:
			s.fg, args = extendedColor(args)
		case n == 48:
			s.bg, args = extendedColor(args)
		case n == 58:
			_, args = extendedColor(args)
		case n == 39:
			s.fg = 0
		case n == 49:
			s.bg = 0
		case 30 <= n && n <= 37, 90 <= n && n <= 97:
			s.fg = basic | color(n)
		case 40 <= n && n <= 47, 100 <= n && n <= 107:
			s.bg = basic | color(n-10)
		}
	}
}

// extendedColor reads 38;5;N or 38;2;R;G;B. rest starts at the last parameter used.
func extendedColor(args []int) (c color, rest []int) {
	switch {
	case len(args) > 2 && args[1] == 5:
		return indexed | color(args[2]&0xff), args[2:]
	case len(args) > 4 && args[1] == 2:
		return direct | color(args[2]&0xff<<16|args[3]&0xff<<8|args[4]&0xff), args[4:]
	}
	return 0, args[len(args)-1:]
}

// legacy returns s as Windows 10 shows it: reverse video becomes two colours.
func (s style) legacy() style {
	if s.attrs&reverse != 0 {
		s.fg, s.bg = cmp.Or(s.bg, basic|30), cmp.Or(s.fg, basic|37)
	}
	s.attrs &= bold | underline
	return s
}

// sameOnBlank reports whether a blank looks alike in both styles.
func (s style) sameOnBlank(other style) bool {
	return s.bg == other.bg && s.attrs == other.attrs && s.attrs&visibleOnBlank == 0
}

// appendChange appends the sequences, one for each difference, that turn s into next.
func (s style) appendChange(b []byte, next style) []byte {
	if next.fg == 0 && next.bg == 0 && (s.fg != 0 || s.bg != 0) {
		b, s = append(b, "\x1b[m"...), style{}
	}
	if next.fg != s.fg {
		b = next.fg.appendSGR(b, 0)
	}
	if next.bg != s.bg {
		b = next.bg.appendSGR(b, 10)
	}
	if s.attrs&^next.attrs&(bold|faint) != 0 {
		b = append(b, "\x1b[22m"...)
		s.attrs &^= bold | faint
	}
	for _, n := range []int{1, 2, 4, 3, 5, 8, 9, 7} {
		if bit := attrs(1) << n; next.attrs&^s.attrs&bit != 0 {
			b = fmt.Appendf(b, "\x1b[%dm", n)
		} else if s.attrs&^next.attrs&bit != 0 {
			b = fmt.Appendf(b, "\x1b[%dm", 20+n)
		}
	}
	return b
}

// appendSGR appends the sequence for c. offset is 10 for a background.
func (c color) appendSGR(b []byte, offset int) []byte {
	switch value := int(c & 0xffffff); c &^ 0xffffff {
	case basic:
		return fmt.Appendf(b, "\x1b[%dm", value+offset)
	case indexed:
		return fmt.Appendf(b, "\x1b[%d;5;%dm", 38+offset, value)
	case direct:
		return fmt.Appendf(b, "\x1b[%d;2;%d;%d;%dm", 38+offset, value>>16, value>>8&0xff, value&0xff)
	}
	return fmt.Appendf(b, "\x1b[%dm", 39+offset)
}
