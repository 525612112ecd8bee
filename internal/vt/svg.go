package vt

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"
)

// The measures of a drawn screen, in pixels. Most monospace fonts advance by
// 0.6 of their size.
const (
	fontSize   = 15
	cellWidth  = 9
	cellHeight = 18
	baseline   = 14
	margin     = 12
	titleBar   = 30
)

const fonts = `'DejaVu Sans Mono',Menlo,'Cascadia Mono','Liberation Mono','Courier New',` +
	`'Noto Sans Mono CJK SC','PingFang SC','Microsoft YaHei',monospace`

// WriteSVG writes a picture of the screen, under a bar with its title if it has
// one. That of a large, colourful screen takes a hundred bytes or more for each cell.
func (s Snapshot) WriteSVG(w io.Writer) error {
	b := bufio.NewWriterSize(w, 32<<10) // It keeps the first error for Flush.
	foreground, background := Style{}.Colors()
	top := margin
	if s.Title != "" {
		top += titleBar
	}
	width, height := s.Size.Cols*cellWidth+2*margin, s.Size.Rows*cellHeight+top+margin
	fmt.Fprintf(b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="%s" font-size="%d" xml:space="preserve" style="font-variant-ligatures:none">`+"\n", width, height, fonts, fontSize)
	fmt.Fprintf(b, `<rect width="%d" height="%d" rx="6" fill="%s"/>`+"\n", width, height, background)
	if s.Title != "" {
		fmt.Fprintf(b, "<title>%s</title>\n", escapeXML(s.Title))
		fmt.Fprintf(b, `<path d="M0 %dH%d" stroke="%s" opacity=".2"/>`+"\n", titleBar, width, foreground)
		fmt.Fprintf(b, `<text x="%d" y="20" font-size="13" fill="%s" opacity=".7">%s</text>`+"\n", margin, foreground, escapeXML(s.Title))
	}
	fmt.Fprintf(b, `<g transform="translate(%d %d)">`+"\n", margin, top)
	for y, line := range s.Lines {
		for _, run := range line {
			if _, fill := run.Style.Colors(); fill != background {
				fmt.Fprintf(b, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`+"\n",
					run.Col*cellWidth, y*cellHeight, run.Width*cellWidth, cellHeight, fill)
			}
		}
	}
	for y, line := range s.Lines {
		for _, run := range line {
			drawRun(b, y, run)
		}
	}
	if s.CursorVisible {
		fmt.Fprintf(b, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" opacity=".55"/>`+"\n",
			s.Cursor.Col*cellWidth, s.Cursor.Row*cellHeight, cellWidth, cellHeight, foreground)
	}
	fmt.Fprint(b, "</g>\n</svg>\n")
	return b.Flush()
}

func drawRun(b io.Writer, y int, run Run) {
	fill, _ := run.Style.Colors()
	for _, rule := range []struct {
		attr   Attrs
		offset int
	}{{Underline, baseline + 2}, {Strike, cellHeight / 2}} {
		if run.Style.Attrs&rule.attr != 0 {
			fmt.Fprintf(b, `<rect x="%d" y="%d" width="%d" height="1" fill="%s"/>`+"\n",
				run.Col*cellWidth, y*cellHeight+rule.offset, run.Width*cellWidth, fill)
		}
	}
	look := `fill="` + fill + `"`
	if run.Style.Attrs&Bold != 0 {
		look += ` font-weight="bold"`
	}
	if run.Style.Attrs&Italic != 0 {
		look += ` font-style="italic"`
	}
	for _, word := range words(run) {
		fmt.Fprintf(b, `<text x="%d" y="%d" textLength="%d" %s>%s</text>`+"\n",
			word.Col*cellWidth, y*cellHeight+baseline, word.Width*cellWidth, look, escapeXML(word.Text))
	}
}

// words returns a run's pieces, with those in ASCII split at their spaces.
func words(run Run) (all []Run) {
	for _, piece := range run.Pieces() {
		if asciiPrefix([]byte(piece.Text)) < len(piece.Text) {
			all = append(all, piece)
			continue
		}
		for word := range strings.SplitSeq(piece.Text, " ") {
			if word != "" {
				all = append(all, Run{Col: piece.Col, Width: len(word), Text: word})
			}
			piece.Col += len(word) + 1
		}
	}
	return all
}

// joins reports whether two cells are drawn together: ASCII letters, the halves
// of a flag, or an emoji and its skin tone.
func joins(left, right string) bool {
	if left == "" || left == " " {
		return false
	}
	l, _ := cutRune(left)
	r, _ := cutRune(right)
	isFlag := func(r rune) bool { return 0x1f1e6 <= r && r <= 0x1f1ff }
	return len(left)+len(right) == 2 || isFlag(l) && isFlag(r) || 0x1f3fb <= r && r <= 0x1f3ff
}

func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder cannot fail
	return b.String()
}

// clusters yields the column and text of each character with those that combine with it.
func (r Run) clusters() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for col, text := r.Col, r.Text; text != ""; {
			previous, rest := cutRune(text)
			width := runeWidth(previous)
			for rest != "" {
				next, after := cutRune(rest)
				if cells(previous, next) > 0 {
					break
				}
				previous, rest = next, after
			}
			if !yield(col, text[:len(text)-len(rest)]) {
				return
			}
			col, text = col+width, rest
		}
	}
}

func cutRune(text string) (r rune, rest string) {
	r, n := utf8.DecodeRuneInString(text)
	return r, text[n:]
}
