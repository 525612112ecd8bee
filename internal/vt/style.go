package vt

import "fmt"

// A Color is the terminal's default (zero), an entry of its palette, or an RGB value.
type Color uint32

const (
	indexed Color = 1 << 24
	direct  Color = 2 << 24
)

// The colours of a drawn screen, as 0xRRGGBB.
const (
	defaultForeground = 0xd8dce2
	defaultBackground = 0x16181d
	// panelBlue is blue as a background. Programs such as mc write on it in every
	// colour, which a blue that is light enough for text would drown.
	panelBlue = 0x1c3a8c
)

func paletteRGB(index uint8) uint32 {
	switch i := uint32(index); {
	case i < 16:
		return [...]uint32{
			0x16181d, 0xe0555f, 0x5fb865, 0xd9b24c, 0x4a86e0, 0xbf6fd8, 0x3fb3c0, 0xc8ccd2,
			0x6b7280, 0xff7b84, 0x85dd8b, 0xf5d76e, 0x79adff, 0xdf99f5, 0x6fdbe6, 0xffffff,
		}[i]
	case i < 232:
		levels := [...]uint32{0, 95, 135, 175, 215, 255}
		i -= 16
		return levels[i/36]<<16 | levels[i/6%6]<<8 | levels[i%6]
	default:
		return (8 + 10*(i-232)) * 0x010101
	}
}

func (c Color) rgb(fallback uint32) uint32 {
	switch {
	case c&direct != 0:
		return uint32(c &^ direct)
	case c&indexed != 0:
		return paletteRGB(uint8(c))
	}
	return fallback
}

// Attrs is a set of text attributes.
type Attrs uint16

// The attributes. Each one's bit is its number in SGR.
const (
	Bold      Attrs = 1 << 1
	Dim       Attrs = 1 << 2
	Italic    Attrs = 1 << 3
	Underline Attrs = 1 << 4
	Blink     Attrs = 1 << 5
	Reverse   Attrs = 1 << 7
	Hidden    Attrs = 1 << 8
	Strike    Attrs = 1 << 9
)

// A Style is how text looks. The zero value is the terminal's default.
type Style struct {
	FG, BG Color
	Attrs  Attrs
}

// Colors returns the colours to draw in, as "#rrggbb", with Reverse, Dim and
// Hidden applied.
func (s Style) Colors() (foreground, background string) {
	if s.Attrs&Bold != 0 && s.FG&^7 == indexed {
		s.FG += 8 // programs count on bold black being grey, as in xterm
	}
	fg, bg := s.FG.rgb(defaultForeground), s.BG.rgb(defaultBackground)
	if s.BG == indexed|4 {
		bg = panelBlue
	}
	if s.Attrs&Reverse != 0 {
		fg, bg = bg, fg
	}
	if bg == defaultBackground && fg&0xe0e0e0 == 0 { // Black text was meant for a light terminal.
		fg = paletteRGB(8)
	}
	if s.Attrs&Hidden != 0 {
		fg = bg
	} else if s.Attrs&Dim != 0 {
		fg = fg>>1&0x7f7f7f + bg>>1&0x7f7f7f
	}
	return fmt.Sprintf("#%06x", fg), fmt.Sprintf("#%06x", bg)
}

// After returns the style that an SGR sequence makes of s.
func (s Style) After(sgr []byte) Style {
	c := parseCommand(sgr)
	s.apply(&c)
	return s
}

// apply changes s as an SGR command says.
func (s *Style) apply(c *command) {
	for i := 0; i < c.count; i++ {
		n, subs := c.arg(i), 0
		for c.colons>>(i+subs+1)&1 != 0 {
			subs++
		}
		switch {
		case n == 0:
			*s = Style{}
		case n == 4 && subs > 0 && c.arg(i+1) == 0:
			s.Attrs &^= Underline
		case n == 6:
			s.Attrs |= Blink
		case n <= 9:
			s.Attrs |= 1 << n
		case n == 21:
			s.Attrs |= Underline
		case n == 22:
			s.Attrs &^= Bold | Dim
		case 23 <= n && n <= 29:
			s.Attrs &^= 1 << (n - 20)
		case n == 38 || n == 48 || n == 58:
			args := c.params[i+1 : c.count]
			if subs > 0 {
				args = args[:subs]
			}
			color, used := extendedColor(args, subs > 4)
			subs = max(subs, used)
			s.setColor(n, color)
		case n == 39 || n == 49:
			s.setColor(n, 0)
		case 30 <= n && n <= 47:
			s.setColor(n, indexed|Color(n%10))
		case 90 <= n && n <= 107 && n%10 < 8:
			s.setColor(n-60, indexed|Color(n%10+8))
		}
		i += subs
	}
}

func (s *Style) setColor(code int, color Color) {
	switch code / 10 {
	case 3:
		s.FG = color
	case 4:
		s.BG = color
	}
}

// extendedColor reads "5;INDEX" or "2;R;G;B", where a colour space may follow the 2.
func extendedColor(args []uint16, hasSpace bool) (color Color, used int) {
	switch {
	case len(args) >= 2 && args[0] == 5:
		return indexed | Color(args[1]&0xff), 2
	case len(args) >= 4 && args[0] == 2:
		if hasSpace {
			args = args[1:]
		}
		return direct | Color(args[1]&0xff)<<16 | Color(args[2]&0xff)<<8 | Color(args[3]&0xff), 4
	}
	return 0, len(args)
}

// AppendSGR appends the sequence that sets a pen to s.
func (s Style) AppendSGR(b []byte) []byte {
	b = append(b, "\x1b[0"...)
	for n := range byte(10) {
		if s.Attrs&(1<<n) != 0 {
			b = append(b, ';', '0'+n)
		}
	}
	return append(s.BG.appendSGR(s.FG.appendSGR(b, 30), 40), 'm')
}

func (c Color) appendSGR(b []byte, base int) []byte {
	switch index := int(uint8(c)); {
	case c == 0:
		return b
	case c&direct != 0:
		return fmt.Appendf(b, ";%d;2;%d;%d;%d", base+8, uint8(c>>16), uint8(c>>8), uint8(c))
	case index < 8:
		return fmt.Appendf(b, ";%d", base+index)
	case index < 16:
		return fmt.Appendf(b, ";%d", base+60+index-8)
	default:
		return fmt.Appendf(b, ";%d;5;%d", base+8, index)
	}
}
