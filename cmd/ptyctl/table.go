package main

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// table aligns rows by the width that a terminal gives them.
func table(rows [][]string) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], vt.Width(printable(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			cell = printable(cell)
			line.WriteString(cell + strings.Repeat(" ", widths[i]-vt.Width(cell)+2))
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

// withoutColumn removes the column that has a heading.
func withoutColumn(rows [][]string, heading string) [][]string {
	column := slices.Index(rows[0], heading)
	for i, row := range rows {
		rows[i] = slices.Delete(row, column, column+1)
	}
	return rows
}

// printable spells out whatever a terminal would obey instead of showing.
func printable(s string) string {
	var text strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return text.String()
}

// shorten cuts text down to at most width characters.
func shorten(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return text
}
